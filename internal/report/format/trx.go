package format

import (
	"strconv"
	"strings"
	"time"
)

// trxBudget bounds, in bytes, what is held back because a result's class is named only after all the results.
const trxBudget = 24 << 20

// trxReader reads Visual Studio's test results.
type trxReader struct {
	xmlCases
	out Emit
	// ids are the tests of the open results, and defining is the test whose definition is open.
	ids      []string
	defining string
	classes  map[string]string
	waiting  []trxResult
	held     int
	claimed  bool
}

type trxResult struct {
	Case
	id string
}

func newTRXReader(emit Emit) *trxReader {
	t := &trxReader{out: emit, classes: map[string]string{}}
	t.emit = t.hold
	return t
}

func isTRXResult(name string) bool {
	return strings.HasSuffix(name, "TestResult") || name == "TestResultAggregation"
}

func (t *trxReader) start(e *xmlElement) (*xmlText, error) {
	c := t.current()
	switch {
	case isTRXResult(e.name):
		t.ids = append(t.ids, e.word("testId"))
		return nil, t.push(Case{Name: e.attr("testName"), Status: trxStatus(e.word("outcome")), Duration: trxDuration(e.attr("duration"))})
	case e.name == "UnitTest":
		t.defining = e.word("id")
	case e.name == "TestMethod":
		// Old versions follow the class with its assembly and that one's version.
		class, _, _ := strings.Cut(e.attr("className"), ", ")
		if size := len(t.defining) + len(class) + 64; t.held+size < trxBudget*3/2 {
			t.classes[t.defining] = strings.Clone(class)
			t.held += size
		}
	case e.name == "ResultSummary":
		switch outcome := e.word("outcome"); outcome {
		case "failed", "error":
			t.claimed = true
		case "aborted", "timeout", "disconnected", "inprogress":
			t.doubtf("the run did not finish: its outcome is %q", outcome)
		}
	case e.name == "Counters":
		t.claimed = t.claimed || e.count("failed", "error", "timeout", "aborted") > 0
	case c == nil:
	case e.name == "Message" && e.parent == "ErrorInfo":
		return c.message.paragraph(), nil
	case e.name == "StackTrace":
		return c.trace.paragraph(), nil
	case e.name == "StdOut", e.name == "StdErr":
		return c.output.paragraph(), nil
	}
	return nil, nil
}

func trxStatus(outcome string) Status {
	switch outcome {
	case "passed", "passedbutrunaborted", "completed", "warning":
		return Passed
	case "notexecuted", "notrunnable", "inconclusive", "pending", "skipped", "none":
		return Skipped
	}
	return Failed
}

func trxDuration(clock string) time.Duration {
	var seconds float64
	for part := range strings.SplitSeq(clock, ":") {
		n, _ := strconv.ParseFloat(part, 64)
		seconds = seconds*60 + n
	}
	if seconds > 0 && seconds < 1e9 {
		return time.Duration(seconds * float64(time.Second))
	}
	return 0
}

func (t *trxReader) end(name string) error {
	if !isTRXResult(name) {
		return nil
	}
	err := t.pop()
	t.ids = t.ids[:len(t.ids)-1]
	return err
}

func (t *trxReader) hold(c Case) error {
	id := t.ids[len(t.ids)-1]
	t.waiting = append(t.waiting, trxResult{c, id})
	if t.held += len(id) + len(c.Name) + len(c.Message) + len(c.Detail) + 400; t.held > trxBudget {
		return t.release()
	}
	return nil
}

func (t *trxReader) release() error {
	waiting := t.waiting
	t.waiting = t.waiting[:0]
	for _, r := range waiting {
		t.held -= len(r.id) + len(r.Name) + len(r.Message) + len(r.Detail) + 400
		r.Suite, r.Name = dotnetName(t.classes[r.id], r.Name)
		if err := t.out(r.Case); err != nil {
			return err
		}
	}
	clear(waiting)
	return nil
}

func (t *trxReader) finish() (string, error) {
	if t.claimed && t.failed == 0 {
		t.doubtf("its summary says that the run failed, which no case shows")
	}
	return t.doubt, t.release()
}

// dotnetName parts a test's name from its class. With no class given, a qualified name supplies one.
func dotnetName(class, name string) (suite, test string) {
	if class == "" {
		method, _, _ := strings.Cut(name, "(")
		if i := strings.LastIndexByte(method, '.'); i > 0 && !strings.Contains(method, " ") {
			class = name[:i]
		}
	}
	return class, strings.TrimPrefix(name, class+".")
}
