package format

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/verify-action/internal/text"
)

// junitReader reads the many dialects of JUnit XML.
type junitReader struct {
	xmlCases
	suites []junitSuite
	// explained counts the failures that a header may have counted, those that were retried or expected too.
	explained int
}

type junitSuite struct {
	name, titles, file string
	claimed            int
	explainedBefore    int
}

func (j *junitReader) start(e *xmlElement) (*xmlText, error) {
	c := j.current()
	switch {
	case e.name == "testsuites", e.name == "testsuite":
		j.startSuite(e)
	case e.name == "testcase":
		return nil, j.push(j.newCase(e))
	case c != nil:
		return j.inCase(c, e), nil
	case (e.name == "failure" || e.name == "error") && strings.HasPrefix(e.parent, "testsuite"):
		suite := &j.suites[len(j.suites)-1]
		suite.claimed = max(suite.claimed, 1)
	}
	return nil, nil
}

func (j *junitReader) startSuite(e *xmlElement) {
	var suite junitSuite
	if len(j.suites) > 0 {
		suite = j.suites[len(j.suites)-1]
	}
	suite.name = boundedName(e.attr("name"))
	if e.name == "testsuite" {
		suite.titles = boundedName(junitTitles(suite.titles, suite.name))
	}
	suite.file = cmp.Or(e.attr("file"), e.attr("filepath"), suite.file)
	suite.claimed, suite.explainedBefore = e.count("failures", "errors"), j.explained
	j.suites = append(j.suites, suite)
}

func junitTitles(outer, inner string) string {
	if outer == "" || inner == "" || outer == inner {
		return cmp.Or(outer, inner)
	}
	return outer + " > " + inner
}

func (j *junitReader) newCase(e *xmlElement) Case {
	suite := j.suites[len(j.suites)-1]
	c := Case{
		Suite: cmp.Or(e.attr("classname"), e.attr("class")), Name: e.attr("name"), Status: Passed,
		Duration: e.seconds("time"), File: cmp.Or(e.attr("file"), suite.file), Line: e.count("line"),
	}
	// ExUnit puts the line in the file attribute.
	if i := strings.LastIndexByte(c.File, ':'); i > 0 {
		if line, err := strconv.Atoi(c.File[i+1:]); err == nil {
			c.File, c.Line = c.File[:i], line
		}
	}
	switch cmp.Or(e.word("status"), e.word("result")) {
	case "notrun", "disabled", "skipped", "skip", "ignored", "pending":
		c.Status = Skipped
	case "fail", "failed", "failure", "error", "errored":
		c.Status = Failed
	}
	// Node calls every class "test", and Jest and Mocha repeat the test's title, which tells no two tests apart.
	ownFile := c.Suite == c.Name && isScriptName(c.Name)
	if !ownFile && (c.Suite == "" || c.Suite == "test" || c.Suite == c.Name || strings.HasSuffix(c.Name, " "+c.Suite)) {
		c.Suite = junitTitles(c.File, suite.titles)
	}
	if parent := j.current(); parent != nil {
		c.Suite = boundedName(junitTitles(parent.Suite, parent.Name))
	}
	return c
}

func (j *junitReader) inCase(c *xmlCase, e *xmlElement) *xmlText {
	switch e.name {
	case "failure", "error":
		j.explained++
		// Node reports the failure of a test that is marked as still to do, and exits with 0.
		if c.todo {
			return nil
		}
		if c.Status != Failed {
			c.message, c.trace = xmlText{}, xmlText{}
		}
		if file := e.attr("file"); file != "" && len(c.trace.start) == 0 {
			c.File, c.Line = file, e.count("line")
		}
		c.Status, c.Flaky = Failed, false
		return junitCause(c, e)
	case "flakyFailure", "flakyError", "rerunFailure", "rerunError", "rerun":
		j.explained++
		if c.Status == Passed && !c.Flaky {
			c.Flaky = true
			return junitCause(c, e)
		}
	case "skipped":
		if c.Status != Failed {
			c.Status, c.todo = Skipped, e.word("type") == "todo"
			if c.message = (xmlText{}); e.attr("message") == "" {
				return &c.message
			}
			c.message.write([]byte(e.attr("message")))
		}
	case "stackTrace":
		if e.parent == "failure" || e.parent == "error" || c.Flaky {
			return c.trace.paragraph()
		}
	case "system-out", "system-err":
		if e.parent == "testcase" {
			return c.output.paragraph()
		}
	}
	return nil
}

func junitCause(c *xmlCase, e *xmlElement) *xmlText {
	if len(c.message.start) == 0 {
		c.message.write([]byte(e.attr("message")))
	}
	return c.trace.paragraph()
}

func (j *junitReader) end(name string) error {
	switch name {
	case "testcase":
		if c := j.current(); c.Status == Failed {
			j.explained++
			junitClassify(&c.Case, string(c.message.start))
		} else if c.Status == Passed && len(j.suites) == 1 && c.Suite == c.File && isScriptName(c.Name) && !strings.Contains(path.Base(c.Name), " ") {
			// Node passes a file that has no tests as if it were one.
			j.open = j.open[:len(j.open)-1]
			return nil
		}
		return j.pop()
	case "testsuites", "testsuite":
		suite := j.suites[len(j.suites)-1]
		j.suites = j.suites[:len(j.suites)-1]
		if suite.claimed > 0 && j.explained == suite.explainedBefore {
			j.doubtf("%s claims %s that no case shows", strings.TrimSpace("the suite "+suite.name), text.Count(suite.claimed, "failure"))
		}
	}
	return nil
}

// junitClassify knows the cases that runners make up for what is not a test.
func junitClassify(c *Case, message string) {
	switch {
	case message == "collection failure", strings.HasSuffix(c.Suite, "loader._FailedTest"), strings.HasSuffix(c.Suite, "ModuleImportFailure"):
		// pytest, unittest and nose2 name the module.
		c.Kind, c.Suite = Unloadable, c.Name
	case c.Suite == "Test suite failed to run":
		c.Kind, c.Suite, c.File = Unloadable, c.Name, cmp.Or(c.File, c.Name)
	case c.Name == "[build failed]", c.Name == "[setup failed]":
		c.Kind = Unloadable
	case isScriptName(c.Name) && (c.Suite == c.Name || message == "test failed"):
		// Vitest and Node name the file.
		c.Kind, c.Suite, c.File = Unloadable, c.Name, cmp.Or(c.File, c.Name)
	case c.Name == "TestMain" && message == "Failed", c.Name == "Failure" && message == "Runtime error":
		// gotestsum and go-junit-report, for a package that died outside its tests.
		c.Kind = Crash
	}
}

func isScriptName(name string) bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}, path.Ext(name))
}
