package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"strings"
)

// jsonReader finds CTRF and SARIF documents among other output.
type jsonReader struct {
	jsonScanner
	emit  Emit
	doubt string
	// format is empty until the document at hand has shown what it is.
	format Name
}

func looksLikeJSONReport(head []byte) bool {
	summary, _ := readJSONDocument(bufio.NewReader(bytes.NewReader(head)), func(Case) error { return nil })
	return summary.Format != ""
}

func readJSONDocument(r *bufio.Reader, emit Emit) (Summary, error) {
	j := jsonReader{jsonScanner: jsonScanner{r: r}, emit: emit}
	var found Name
	for j.nextObject() {
		j.document()
		// A report with tests in it is held to the rules for tests.
		if found != CTRF {
			found = cmp.Or(j.format, found)
		}
		if j.format == "" && errors.Is(j.err, errJSONSyntax) {
			j.err = nil
		}
		if j.err != nil && (j.format != "" || found != "" || !errors.Is(j.err, errJSONCut)) {
			return Summary{Format: found}, j.err
		}
	}
	switch {
	case !errors.Is(j.err, errJSONCut):
		return Summary{Format: found}, j.err
	case found == "":
		return Summary{}, ErrUnknown
	}
	return Summary{Format: found, Doubt: j.doubt}, nil
}

// nextObject passes over lines until one starts with a brace.
func (j *jsonReader) nextObject() bool {
	for j.peek() != '{' && j.err == nil {
		for j.err == nil {
			window := j.window()
			if i := bytes.IndexByte(window, '\n'); i >= 0 {
				j.drop(i)
				break
			}
			j.drop(len(window))
		}
	}
	return j.err == nil
}

func (j *jsonReader) document() {
	j.format = ""
	var version string
	var hasRuns, hasResults bool
	runs := 0
	j.object(func(key string) {
		switch key {
		case "$schema":
			if strings.Contains(strings.ToLower(j.text(MaxName)), "sarif") {
				j.format = SARIF
			}
		case "reportFormat":
			if strings.EqualFold(j.text(MaxName), "CTRF") {
				j.format = CTRF
			}
		case "version":
			version = j.text(32)
		case "results":
			hasResults = true
			j.ctrfResults()
		case "runs":
			hasRuns = j.peek() == '['
			j.array(func() { runs++; j.sarifRun() })
		default:
			j.skip()
		}
	})
	if j.format == "" && j.err == nil && hasRuns && runs == 0 && version == "2.1.0" {
		j.format = SARIF
	}
	switch {
	case j.format == SARIF && strings.HasPrefix(version, "1."):
		j.fail(errors.New("SARIF 1 is not supported; have the tool write version 2.1"))
	case j.format == SARIF && !hasRuns, j.format == CTRF && !hasResults:
		j.doubt = cmp.Or(j.doubt, "it has no results")
	}
}

func (j *jsonReader) send(c Case) {
	if j.err == nil {
		j.err = j.emit(c)
	}
}
