//go:build linux

package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/org/verify-action/internal/receipt"
)

const threeChecks = `checks:
	  good: {steps: [{run: "echo one >/tmp/x"}, {argv: [cat, /tmp/x]}]}
	  broken: {steps: [{argv: [nosuch]}]}
	  bad: {steps: [{run: "test ! -e /tmp/x; echo why >&2; exit 5"}, {run: "echo never"}]}`

func TestPlanRunsEachCheckInAFreshSandbox(t *testing.T) {
	p := sandboxed(t).plan(threeChecks)
	r := p.run("run").exits(1)
	if steps := r.receipt("bad").Steps; r.stdout.String() != "one\n" || len(steps) != 1 || steps[0].ExitCode != 5 {
		r.fatal("wrong steps ran")
	}
	run, err := receipt.Read(p.path(".verify"))
	must(t, err)
	if run.Summary.Verdict != receipt.Failed || len(run.Receipts) != 3 || run.Summary.Plan.From != ".github/verify.yml" {
		t.Errorf("summary: %+v", run.Summary)
	}
	p.run("show", ".verify").exits(0, "command_not_found", "exit_code", "why")

	p.run("run", "--check", "good", "--check", "broken").exits(3)
	p.run("run", "--check", "good").exits(0)
	run, err = receipt.Read(p.path(".verify"))
	must(t, err)
	if _, err := os.Stat(p.path(".verify/bad")); err == nil || !slices.Equal(run.Summary.Planned, []string{"good", "broken", "bad"}) {
		t.Errorf("an earlier receipt remains, or the summary is wrong: %+v", run.Summary)
	}
}

func TestPlanMistakesRunNothing(t *testing.T) {
	for _, c := range []struct {
		plan  string
		args  []string
		words []string
	}{
		{"checks: {a: {stepz: []}}", nil, []string{".github/verify.yml:3", "stepz", "steps"}},
		{"limits: {timeout: 30}\n" + threeChecks, nil, []string{".github/verify.yml:3", "ambiguous", "30s"}},
		{threeChecks, []string{"--check", "god"}, []string{"god", "good"}},
		{threeChecks, []string{"--memory", "lots"}, []string{"memory", "lots"}},
		{threeChecks, []string{"--env", "TOKEN"}, []string{"TOKEN"}},
		{threeChecks, []string{"--workdir", "nosuch"}, []string{"nosuch", "not a folder"}},
		{threeChecks, []string{"--workspace", "nosuch"}, []string{"nosuch", "not a folder"}},
		{threeChecks, []string{"--out", "."}, []string{"--out"}},
		{threeChecks, []string{"--timout", "1s"}, []string{"--timeout"}},
		{threeChecks, []string{"--", "true"}, []string{"--image"}},
	} {
		p := newProject(t).plan(c.plan)
		p.run(append([]string{"run"}, c.args...)...).exits(2, c.words...)
		if _, err := os.Stat(p.path(".verify")); err == nil {
			t.Errorf("%v left an out folder", c.args)
		}
	}
	newProject(t).run("run").exits(2, "there is no plan")
}

func TestPlanLinkCannotQuoteAHostFile(t *testing.T) {
	p := newProject(t).write(".github/keep", "")
	must(t, os.Symlink(newProject(t).write("token", "hunter2: x").path("token"), p.path(".github/verify.yml")))
	p.run("run").exits(2, "leaves the workspace")
}

func TestPlanCommandKeepsItsOwnFlags(t *testing.T) {
	p := sandboxed(t)
	p.run("run", "--image", p.image, "false", "--version").expect(receipt.ExitCode)
	p.run("run", "--image", p.image, "--", "echo", "--", "-h").passes("-- -h\n")
	p.run("run", "--image", p.image, "--").exits(2)
}
