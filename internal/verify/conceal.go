package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/report/format"
)

// The code under test can read held-out tests, so whatever it has a hand in could spell them out. A concealed
// run keeps its evidence in a private folder, and this file builds what is published from what is known to be safe.

// publicView is the observation that messages are worded from.
func (a *attempt) publicView() observation {
	o := a.seen
	if a.safeName == nil {
		return o
	}
	o.tests, o.network = a.concealedTests(), concealedNetwork(o.network)
	if o.mishap != nil {
		o.mishap = &decision{o.mishap.reason, "The run's evidence could not be gathered; with held-out tests the cause is withheld.", o.mishap.retryable}
	}
	return o
}

// concealedCases has each safe name once for each status, in an order that the code has no say in.
func (a *attempt) concealedCases() []receipt.TestCase {
	cases := []receipt.TestCase{}
	for _, c := range a.cases {
		if c.Kind != string(format.Finding) {
			cases = append(cases, receipt.TestCase{Name: a.safeName(c), Status: c.Status})
		}
	}
	realFirst := func(c receipt.TestCase) int { return strings.Index(c.Name, receipt.Withheld) }
	slices.SortFunc(cases, func(a, b receipt.TestCase) int {
		return cmp.Or(realFirst(a)-realFirst(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Status, b.Status))
	})
	return slices.Compact(cases)
}

func (a *attempt) concealedTests() *receipt.Tests {
	t := a.seen.tests
	if t == nil {
		return nil
	}
	safe := &receipt.Tests{Total: t.Total, Passed: t.Passed, Failed: t.Failed, Skipped: t.Skipped, Flaky: t.Flaky, Findings: t.Findings, Reports: []receipt.Report{}}
	safe.Failures = slices.DeleteFunc(a.concealedCases(), func(c receipt.TestCase) bool { return c.Status != string(format.Failed) })
	if len(reportProblems(t)) > 0 {
		safe.Reports = []receipt.Report{{Name: receipt.Withheld, Problem: "it is missing or unusable, or no test in it ran; set `reveal: true` to see which"}}
	}
	return safe
}

func concealedNetwork(n receipt.Network) receipt.Network {
	if len(n.Denied) == 0 {
		return receipt.Network{}
	}
	all := receipt.Denied{Protocol: receipt.Withheld, Name: receipt.Withheld, Count: n.Unlisted}
	for _, denied := range n.Denied {
		all.Count += denied.Count
	}
	return receipt.Network{Denied: []receipt.Denied{all}}
}

// withoutWords keeps a judge's numbers. Its reasons and citations may quote the code's output.
func withoutWords(scores map[string]receipt.Score) map[string]receipt.Score {
	bare := map[string]receipt.Score{}
	for name, s := range scores {
		bare[name] = receipt.Score{Score: s.Score, Reason: receipt.Withheld, Evidence: []receipt.Evidence{}}
	}
	return bare
}

// conceal takes all that is not safe out of the receipt, and writes the files of the rest to the public folder.
func (a *attempt) conceal(public *receipt.Folder) (err error) {
	r, o := a.receipt, a.publicView()
	r.Concealed, r.Tests, r.Network = true, o.tests, o.network
	r.Artifacts, r.MissingArtifacts, r.Diagnostics = nil, nil, nil
	for _, steps := range [][]receipt.Step{r.Setup, r.Steps} {
		for i := range steps {
			steps[i].Stdout, steps[i].Stderr = receipt.Log{}, receipt.Log{}
		}
	}
	for i := range r.Services {
		r.Services[i].Stdout, r.Services[i].Stderr = receipt.Log{}, receipt.Log{}
	}
	if r.Gate != nil {
		r.Gate.Notes = nil
		for _, names := range [][]string{r.Gate.FailToPass, r.Gate.WeakFailToPass, r.Gate.PassToPass, r.Gate.Regressions, r.Gate.Waived} {
			slices.Sort(names)
		}
	}
	if r.Judge != nil {
		r.Judge.Scores, r.Judge.Step = withoutWords(r.Judge.Scores), nil
	}
	// Prepare never sees a held-out test.
	if r.Prepare != nil {
		for _, file := range (&receipt.Receipt{Prepare: r.Prepare}).Files() {
			err = errors.Join(err, copyFile(a.folder, public, file.Path))
		}
	}
	if r.Tests == nil {
		return err
	}
	var lines [][]byte
	for _, c := range a.concealedCases() {
		// Strings always encode.
		line, _ := json.Marshal(c)
		lines = append(lines, line)
	}
	file, addErr := public.Add(receipt.TestsName, bytes.NewReader(slices.Concat([]byte("[\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]\n"))))
	if addErr == nil {
		r.Tests.Cases = (*receipt.Artifact)(&file)
	}
	return errors.Join(err, addErr)
}

func copyFile(from, to *receipt.Folder, name string) error {
	file, err := from.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = to.Add(name, file)
	return err
}
