package format

import (
	"bytes"
	"errors"
	"fmt"
)

// xmlDialect makes cases of one document's elements.
type xmlDialect interface {
	// start returns where the element's own text goes, or nil.
	start(e *xmlElement) (*xmlText, error)
	end(name string) error
	// finish is called after a broken document too.
	finish() (doubt string, err error)
}

func xmlFormat(root []byte) Name {
	switch string(root) {
	case "testsuites", "testsuite":
		return JUnit
	case "TestRun":
		return TRX
	case "test-run", "test-results", "test-suite":
		return NUnit
	case "assemblies", "assembly":
		return XUnit
	}
	return ""
}

// xmlStart returns where a line of head starts with a prolog or with part of a report, or else len(head).
func xmlStart(head []byte) int {
	at := 0
	for line := range bytes.Lines(head) {
		// A mark is left in the middle where files were printed one after another.
		rest := bytes.TrimPrefix(bytes.TrimLeft(line, xmlSpace), []byte(byteOrderMark))
		at += len(line)
		if tag, ok := bytes.CutPrefix(rest, []byte{'<'}); ok {
			name, size := xmlName(tag)
			if isXMLProlog(tag) || size < len(tag) && (xmlFormat(name) != "" || string(name) == "testcase") {
				return at - len(rest)
			}
		}
	}
	return len(head)
}

func isXMLProlog(tag []byte) bool {
	return bytes.HasPrefix(tag, []byte("?xml")) || bytes.HasPrefix(tag, []byte("!--")) || bytes.HasPrefix(tag, []byte("!DOCTYPE"))
}

// document reads what xmlStart found. For a part of a prolog, the Summary is empty.
func (s *xmlScanner) document(emit Emit) (Summary, error) {
	switch {
	case s.accept("<?"):
		return Summary{}, s.through(">", nil)
	case s.accept("<!--"):
		return Summary{}, s.through("-->", nil)
	case s.accept("<!DOCTYPE"):
		var declaration xmlText
		err := s.through(">", &declaration)
		if bytes.Contains(declaration.start, []byte("<!")) {
			err = errors.New("its DOCTYPE declares entities or defaults, which are never expanded; have the runner write it without them")
		}
		return Summary{}, err
	}
	head, _ := s.r.Peek(xmlMaxName + 2)
	root, _ := xmlName(head[1:])
	summary := Summary{Format: xmlFormat(root)}
	var d xmlDialect
	switch summary.Format {
	case JUnit:
		d = &junitReader{xmlCases: xmlCases{emit: emit}}
	case TRX:
		d = newTRXReader(emit)
	case NUnit:
		d = &nunitReader{xmlCases: xmlCases{emit: emit}}
	case XUnit:
		d = &xunitReader{xmlCases: xmlCases{emit: emit}}
	default:
		if s.inReport {
			return summary, errors.New("it has a <testcase> after the end of its XML; check that two runs do not write to the same file")
		}
		return summary, ErrUnknown
	}
	s.inReport = true
	err := s.root(d)
	doubt, finishErr := d.finish()
	summary.Doubt = doubt
	if err == nil {
		err = finishErr
	}
	return summary, err
}

// xmlMaxOpenCases bounds cases within cases, each of which holds text.
const xmlMaxOpenCases = 16

// xmlCase is a case whose element has not ended.
type xmlCase struct {
	Case
	message, trace, output xmlText
	hasChildren            bool
	// todo is set for a test that is known to fail.
	todo         bool
	failedBefore int
}

// xmlCases counts leaves for every dialect.
type xmlCases struct {
	emit   Emit
	open   []*xmlCase
	failed int
	doubt  string
}

func (x *xmlCases) current() *xmlCase {
	if len(x.open) == 0 {
		return nil
	}
	return x.open[len(x.open)-1]
}

func (x *xmlCases) push(c Case) error {
	if len(x.open) == xmlMaxOpenCases {
		return fmt.Errorf("its cases nest deeper than the limit of %d; nest the tests less deeply", xmlMaxOpenCases)
	}
	if parent := x.current(); parent != nil {
		parent.hasChildren = true
	}
	x.open = append(x.open, &xmlCase{Case: c, failedBefore: x.failed})
	return nil
}

// pop emits the current case. A parent counts only if it failed when none of its children did.
func (x *xmlCases) pop() error {
	c := x.current()
	x.open = x.open[:len(x.open)-1]
	if c.hasChildren && (c.Status != Failed || x.failed > c.failedBefore) {
		return nil
	}
	if c.Status == Failed {
		x.failed++
	}
	if c.Status != Passed || c.Flaky {
		c.Message, c.Detail = c.message.String(), c.trace.String()
		// A long message may be the traceback, and output matters where nothing else tells what happened.
		if len(c.Message) > MaxMessage && len(bytes.TrimSpace(c.trace.start)) == 0 {
			c.Detail = c.Message
		}
		if c.Status == Failed && !bytes.Contains(bytes.TrimSpace(c.trace.start), []byte{'\n'}) {
			c.Detail += "\n" + c.output.String()
		}
	}
	return x.emit(c.Case)
}

func (x *xmlCases) doubtf(format string, args ...any) {
	if x.doubt == "" {
		x.doubt = fmt.Sprintf(format, args...)
	}
}

func (x *xmlCases) finish() (string, error) { return x.doubt, nil }
