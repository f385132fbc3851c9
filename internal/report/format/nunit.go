package format

import "cmp"

// nunitReader reads the results of NUnit 2 and 3.
type nunitReader struct {
	xmlCases
	suites []nunitSuite
}

type nunitSuite struct {
	name         string
	claimed      bool
	failedBefore int
}

func isNUnitSuite(name string) bool {
	return name == "test-run" || name == "test-results" || name == "test-suite"
}

func (n *nunitReader) start(e *xmlElement) (*xmlText, error) {
	c := n.current()
	switch {
	case isNUnitSuite(e.name):
		claimed := e.count("failed", "failures", "errors") > 0 || e.attr("result") != "" && nunitStatus(e) == Failed
		n.suites = append(n.suites, nunitSuite{boundedName(e.attr("name")), claimed, n.failed})
	case e.name == "test-case":
		suite, name := dotnetName(e.attr("classname"), cmp.Or(e.attr("fullname"), e.attr("name")))
		return nil, n.push(Case{
			Suite: cmp.Or(suite, n.suites[len(n.suites)-1].name), Name: name, Status: nunitStatus(e),
			Duration: max(e.seconds("duration"), e.seconds("time")),
		})
	case c == nil:
	case e.name == "message" && (e.parent == "failure" || e.parent == "reason"):
		return c.message.paragraph(), nil
	case e.name == "stack-trace" && e.parent == "failure":
		return c.trace.paragraph(), nil
	case e.name == "output":
		return c.output.paragraph(), nil
	}
	return nil, nil
}

func nunitStatus(e *xmlElement) Status {
	switch e.word("result") {
	case "passed", "success", "warning":
		return Passed
	case "skipped", "ignored", "inconclusive", "explicit":
		return Skipped
	case "":
		// Before NUnit 2.5 there were only these two.
		if e.word("executed") == "false" {
			return Skipped
		}
		if e.word("success") == "true" {
			return Passed
		}
	}
	return Failed
}

func (n *nunitReader) end(name string) error {
	if name == "test-case" {
		return n.pop()
	}
	if isNUnitSuite(name) {
		suite := n.suites[len(n.suites)-1]
		n.suites = n.suites[:len(n.suites)-1]
		if suite.claimed && n.failed == suite.failedBefore {
			n.doubtf("%s failed, which no case shows", cmp.Or(suite.name, "the run"))
		}
	}
	return nil
}
