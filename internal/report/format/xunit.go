package format

import (
	"cmp"

	"github.com/org/verify-action/internal/text"
)

// xunitReader reads the results of xUnit.net 1 to 3.
type xunitReader struct {
	xmlCases
	claimed, failedBefore int
}

func (x *xunitReader) start(e *xmlElement) (*xmlText, error) {
	c := x.current()
	switch {
	case e.name == "assembly":
		x.claimed, x.failedBefore = e.count("failed", "errors"), x.failed
	case e.name == "test":
		suite, name := dotnetName(e.attr("type"), cmp.Or(e.attr("name"), e.attr("method")))
		return nil, x.push(Case{
			Suite: suite, Name: name, Status: xunitStatus(e.word("result")), Duration: e.seconds("time"),
			File: e.attr("source-file"), Line: e.count("source-line"),
		})
	case e.name == "error" && e.parent == "errors":
		// Such as a fixture that threw while it was disposed of.
		x.doubtf("it has an error outside any test (%s)", cmp.Or(e.attr("type"), "of no given type"))
	case c == nil:
	case e.name == "message", e.name == "reason":
		return c.message.paragraph(), nil
	case e.name == "stack-trace":
		return c.trace.paragraph(), nil
	case e.name == "output":
		return c.output.paragraph(), nil
	}
	return nil, nil
}

func xunitStatus(result string) Status {
	switch result {
	case "pass":
		return Passed
	case "skip", "notrun":
		return Skipped
	}
	return Failed
}

func (x *xunitReader) end(name string) error {
	if name == "test" {
		return x.pop()
	}
	if name == "assembly" && x.claimed > 0 && x.failed == x.failedBefore {
		x.doubtf("an assembly claims %s that no case shows", text.Count(x.claimed, "failure"))
	}
	return nil
}
