// Package attest restates receipts as in-toto statements, and signs and
// verifies them as DSSE envelopes. It builds on every operating system.
package attest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/receipt"
)

// PredicateType is the type of every predicate that is written.
const PredicateType = "https://in-toto.io/attestation/test-result/v0.1"

const (
	statementType = "https://in-toto.io/Statement/v1"
	maxNames      = 200
	maxNameRunes  = 300
)

// An audit rebuilds statements and compares bytes, so what these types
// marshal to cannot change within a schema version.
type statement struct {
	Type          string     `json:"_type"`
	Subject       []resource `json:"subject"`
	PredicateType string     `json:"predicateType"`
	Predicate     testResult `json:"predicate"`
}

type testResult struct {
	Result        string     `json:"result"`
	Configuration []resource `json:"configuration"`
	PassedTests   []string   `json:"passedTests,omitempty"`
	WarnedTests   []string   `json:"warnedTests,omitempty"`
	FailedTests   []string   `json:"failedTests,omitempty"`
}

type resource struct {
	Name        string      `json:"name"`
	Digest      digests     `json:"digest"`
	Annotations annotations `json:"annotations,omitzero"`
}

type digests struct {
	GitCommit string `json:"gitCommit,omitempty"`
	GitTree   string `json:"gitTree,omitempty"`
	SHA256    string `json:"sha256,omitempty"`
}

type annotations struct {
	Check   string `json:"check,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Statement describes one check. The same receipt always gives the same bytes.
func Statement(r *receipt.Receipt, receiptJSON []byte) (statement, predicate []byte, err error) {
	self := describe(receipt.ReceiptName, receiptJSON)
	subjects := append(sourceOf(r), self)
	self.Annotations = annotations{bounded(r.Check), bounded(string(r.Verdict)), bounded(string(r.Reason))}
	result := testResult{Result: resultOf(r.Verdict, r.Reason), Configuration: []resource{self}}
	result.configure("plan", r.Plan.Digest)
	result.configure("image", r.Image.Digest)
	if r.Prepare != nil {
		result.configure("dependencies", r.Prepare.Digest)
	}
	if r.Patch != nil {
		result.configure("patch", r.Patch.SHA256)
	}
	if r.Tests != nil {
		for _, c := range r.Tests.Failures {
			result.FailedTests = addName(result.FailedTests, cmp.Or(c.ID, c.Name))
		}
		for _, c := range r.Tests.Flakes {
			result.WarnedTests = addName(result.WarnedTests, cmp.Or(c.ID, c.Name))
		}
	}
	return marshal(subjects, result)
}

// RunStatement describes a whole run, with its checks as the tests. The same run always gives the same bytes.
func RunStatement(run *receipt.Run, summaryJSON []byte) (statement, predicate []byte, err error) {
	s := &run.Summary
	self := describe(receipt.SummaryName, summaryJSON)
	subjects := append(sharedSource(run), self)
	self.Annotations = annotations{Verdict: bounded(string(s.Verdict)), Reason: bounded(string(s.Reason))}
	result := testResult{Result: resultOf(s.Verdict, s.Reason), Configuration: []resource{self}}
	result.configure("plan", s.Plan.Digest)
	for _, c := range s.Checks {
		list := &result.FailedTests
		switch resultOf(c.Verdict, c.Reason) {
		case "PASSED":
			list = &result.PassedTests
		case "WARNED":
			list = &result.WarnedTests
		}
		*list = addName(*list, path.Dir(c.Path))
	}
	return marshal(subjects, result)
}

// Binds reports whether the statement has the document, a receipt or a summary, as a subject.
func Binds(statementJSON, document []byte) bool {
	var s statement
	if json.Unmarshal(statementJSON, &s) != nil || s.Type != statementType || s.PredicateType != PredicateType {
		return false
	}
	want := describe("", document).Digest.SHA256
	return slices.ContainsFunc(s.Subject, func(r resource) bool { return r.Digest.SHA256 == want })
}

// sourceOf names the commit only if that is just what was judged.
func sourceOf(r *receipt.Receipt) []resource {
	var subjects []resource
	if r.Source.Commit != "" && r.Source.Tree != "" && !r.Source.Dirty && r.Patch == nil {
		subjects = append(subjects, resource{Name: "commit", Digest: digests{GitCommit: r.Source.Commit}})
	}
	if r.Source.Tree != "" {
		subjects = append(subjects, resource{Name: "tree", Digest: digests{GitTree: r.Source.Tree}})
	}
	return subjects
}

// sharedSource is what every check judged. A shard has none: its pass says nothing of the source as a whole.
func sharedSource(run *receipt.Run) []resource {
	if len(run.Receipts) == 0 || run.Summary.Shard != nil {
		return nil
	}
	shared := sourceOf(&run.Receipts[0])
	for i := range run.Receipts {
		own := sourceOf(&run.Receipts[i])
		shared = slices.DeleteFunc(shared, func(r resource) bool { return !slices.Contains(own, r) })
	}
	return shared
}

func resultOf(verdict receipt.Verdict, reason receipt.Reason) string {
	switch {
	case verdict == receipt.Passed && reason == "":
		return "PASSED"
	case verdict == receipt.Skipped && reason == "":
		return "WARNED"
	}
	return "FAILED"
}

func describe(name string, document []byte) resource {
	sum := sha256.Sum256(document)
	return resource{Name: name, Digest: digests{SHA256: hex.EncodeToString(sum[:])}}
}

// configure passes over what a blocked check never learnt.
func (t *testResult) configure(name, digest string) {
	if sum := strings.TrimPrefix(digest, "sha256:"); len(sum) == 2*sha256.Size {
		t.Configuration = append(t.Configuration, resource{Name: name, Digest: digests{SHA256: sum}})
	}
}

func addName(names []string, name string) []string {
	if len(names) == maxNames {
		return names
	}
	return append(names, bounded(name))
}

// bounded replaces bad UTF-8 as JSON does, so that a receipt gives the same statement once it is read back.
func bounded(s string) string {
	runes := []rune(s)
	if len(runes) > maxNameRunes {
		runes = append(runes[:maxNameRunes-1], '…')
	}
	return string(runes)
}

func marshal(subjects []resource, result testResult) (whole, predicate []byte, err error) {
	if whole, err = encode(statement{statementType, subjects, PredicateType, result}); err != nil {
		return nil, nil, err
	}
	predicate, err = encode(result)
	return whole, predicate, err
}

func encode[T statement | testResult](document T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(document)
	return buf.Bytes(), err
}
