package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/report/format"
)

// readText also checks that tests.json lists every case.
func readText(t *testing.T, content string) (receipt.Tests, receipt.Report, error) {
	t.Helper()
	var list bytes.Buffer
	set := NewSet(Options{Cases: &list})
	report, readErr := set.Read(Source{Name: "report"}, strings.NewReader(content))
	tests, err := set.Close()
	var all []receipt.TestCase
	if err := errors.Join(err, json.Unmarshal(list.Bytes(), &all)); err != nil || len(all) != tests.Total || tests.Failures == nil {
		t.Fatalf("tests.json has %d of %d cases: %v", len(all), tests.Total, err)
	}
	return tests, report, readErr
}

func counts(t receipt.Tests) string { return fmt.Sprint(t.Total, t.Passed, t.Failed, t.Skipped) }

func TestRealRunners(t *testing.T) {
	for name, want := range map[string][]string{
		"pytest.xml": {
			"tests.test_broken::tests.test_broken failed unloadable tests/test_broken.py:1",
			"tests.test_cart.TestEmpty::test_adds passed",
			"tests.test_cart.TestFull::test_adds failed tests/test_cart.py:9",
			"tests.test_cart::test_ships skipped",
		},
		"node.xml": {
			"/workspace/test/broken.test.js::/workspace/test/broken.test.js failed unloadable /workspace/test/broken.test.js:0",
			"cart > empty::adds passed",
			"cart > full::adds failed /workspace/test/cart.test.js:7",
			"cart::rounds skipped",
			"cart::ships skipped",
		},
	} {
		content, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		set := NewSet(Options{Each: func(c receipt.TestCase, _ format.Case) {
			line := strings.TrimSpace(c.ID + " " + c.Status + " " + c.Kind)
			if c.File != "" {
				line += fmt.Sprintf(" %s:%d", c.File, c.Line)
			}
			if c.Flaky {
				line += " flaky"
			}
			if strings.Contains(c.Message, "#x1B") {
				t.Errorf("%s: a colour code is left in %q", name, c.Message)
			}
			got = append(got, line)
		}})
		if report, _ := set.Read(Source{Name: name}, bytes.NewReader(content)); report.Problem != "" {
			t.Errorf("%s: %s", name, report.Problem)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNoFailureIsShownAsAPass(t *testing.T) {
	for _, c := range []struct{ name, report, counts, problem string }{
		{"one name in two classes", `<testsuite><testcase classname="A" name="t"><failure/></testcase><testcase classname="B" name="t"/></testsuite>`, "2 1 1 0", ""},
		{"reruns", `<testsuite failures="3"><testcase name="t"><rerunFailure/><failure/><rerunFailure/></testcase></testsuite>`, "1 0 1 0", ""},
		{"a header that counts retries", `<testsuite failures="1"><testcase name="t"><flakyError/></testcase></testsuite>`, "1 1 0 0", ""},
		{"an error under tests=0", `<testsuites tests="0"><testsuite tests="0"><testcase name="t"><error/></testcase></testsuite></testsuites>`, "1 0 1 0", ""},
		{"nested suites", `<testsuite><testsuite><testsuite><testcase name="a"><failure/></testcase></testsuite></testsuite><testcase name="b"/></testsuite>`, "2 1 1 0", ""},
		{"a parent that fails alone", `<testsuite><testcase name="p"><testcase name="c"/><failure/></testcase></testsuite>`, "2 1 1 0", ""},
		{"failed, then skipped", `<testsuite><testcase name="t"><failure/><skipped/></testcase></testsuite>`, "1 0 1 0", ""},
		{"a header with unseen errors", `<testsuite name="s" errors="11"><testcase name="t"/></testsuite>`, "1 1 0 0", "s claims 11 failures"},
		{"an error of the suite", `<testsuite name="s"><error/><testcase name="t"/></testsuite>`, "1 1 0 0", "claims 1 failure"},
		{"two documents", "<testsuite><testcase name='a'/></testsuite>\nnext\n<?xml version='1.0'?><testsuite><testcase name='b'><failure/></testcase></testsuite>", "2 1 1 0", ""},
		{"an overwritten file", `<testsuite><testcase name="a"/></testsuite><testcase name="b"><failure/></testcase></testsuite>`, "1 1 0 0", "after the end"},
		{"cut short", `<testsuite><testcase name="a"/><testcase name="b"><fail`, "1 1 0 0", "ends in the middle"},
		{"crossed tags", "<testsuite>\n<testcase name='a'></testsuite>", "0 0 0 0", "line 2"},
		{"entities", `<!DOCTYPE t [<!ENTITY f "<failure/>">]><testsuite><testcase name="a">&f;</testcase></testsuite>`, "0 0 0 0", "never expanded"},
		{"too deep", strings.Repeat("<testsuite>", format.MaxDepth+1), "0 0 0 0", "limit of 256"},
		{"blank", "\xef\xbb\xbf \r\n", "0 0 0 0", "empty"},
		{"other XML", `<?xml version="1.0"?><coverage/>`, "0 0 0 0", "not a test report"},
		{"an aborted TRX", `<TestRun><Results><UnitTestResult testName="t" outcome="Passed"/></Results><ResultSummary outcome="Aborted"/></TestRun>`, "1 1 0 0", "did not finish"},
		{"TRX rows", `<TestRun><UnitTestResult outcome="Failed"><InnerResults><UnitTestResult outcome="Passed"/><UnitTestResult outcome="Timeout"/></InnerResults></UnitTestResult></TestRun>`, "2 1 1 0", ""},
		{"an NUnit tear-down", `<test-run><test-suite name="F" result="Failed"><test-case name="t" result="Passed"/></test-suite></test-run>`, "1 1 0 0", "F failed"},
		{"an xUnit clean-up", `<assembly><errors><error type="fixture-cleanup"/></errors><test name="t" result="Pass"/></assembly>`, "1 1 0 0", "fixture-cleanup"},
	} {
		tests, report, _ := readText(t, c.report)
		if counts(tests) != c.counts || !strings.Contains(report.Problem, c.problem) || c.problem == "" && report.Problem != "" {
			t.Errorf("%s: got %s, %q; want %s, %q", c.name, counts(tests), report.Problem, c.counts, c.problem)
		}
	}
}

func TestColonsAreNoLine(t *testing.T) {
	tests, _, _ := readText(t, `<testsuite><testcase classname="shop::cart" name="tests::tax" line="NaN"><failure message="shop::cart::tax"/></testcase></testsuite>`)
	if got := tests.Failures[0]; got.File != "" || got.Line != 0 {
		t.Errorf("got %s:%d", got.File, got.Line)
	}
}

func TestAReceiptStaysSmall(t *testing.T) {
	var report strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&report, `<testcase name="t%d" time="%d"><failure>%s</failure></testcase>`, i, i, strings.Repeat("&lt;no\n", 1000))
	}
	tests, _, _ := readText(t, "<testsuite>"+report.String()+"</testsuite>")
	encoded, err := json.Marshal(tests)
	if err != nil || len(encoded) > 2<<20 || tests.Failed != 1100 || len(tests.Failures) != maxFailures {
		t.Errorf("%d bytes list %d of %d failures: %v", len(encoded), len(tests.Failures), tests.Failed, err)
	}
	if len(tests.Slowest) != maxSlowest || tests.Slowest[0].Name != "t1099" || tests.Slowest[9].Name != "t1090" {
		t.Errorf("slowest: %v", tests.Slowest)
	}
}
