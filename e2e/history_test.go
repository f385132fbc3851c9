//go:build linux

package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

func TestHistoryOfRuns(t *testing.T) {
	t.Parallel()
	p := sandboxed(t)
	first := p.sh("true", "--history", "h.jsonl", "--note", "as it is").expect("")
	contains(t, p.read("h.jsonl"), first.ID, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(p.read(".verify/main/receipt.json")))))

	p.write("h.jsonl", p.read("h.jsonl")+`{"historyVersion":1,"ki`)
	second := p.sh("false", "--history", "h.jsonl", "--parent", first.ID[:6]).exits(1).receipt("main")
	p.run("history", "keep", first.ID[:6], "--history", "h.jsonl").exits(0)
	p.run("history", "list", "h.jsonl").exits(0, second.ID[:12]+"  "+first.ID[:12], "passed, kept", "failed, exit_code", "as it is", "damaged")
	p.run("history", "best", "h.jsonl", "--metric", "ms").exits(1, "no run has the metric")
}

func TestHistoryIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("notes.txt", "mine\n")
	p.sh("true", "--history", "notes.txt").exits(2, "not a history")
	p.sh("true", "--history", "h.jsonl", "--parent", "abc").exits(2, "no run in the history")
	if got := p.read("notes.txt"); got != "mine\n" {
		t.Errorf("the file became %q", got)
	}
}
