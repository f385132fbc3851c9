//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/verify-action/internal/receipt"
)

func mainCheck(keys string) string { return "checks:\n  main: {" + keys + "}\n" }

// proposed commits what is there as the branch main, and starts a change.
func (p *project) proposed() (base string) {
	p.commit().git("branch", "-M", "main")
	p.git("checkout", "-q", "-b", "topic")
	return p.git("rev-parse", "HEAD")
}

func (r *result) planCommit() string {
	var summary receipt.Summary
	must(r.t, json.Unmarshal([]byte(r.read(".verify/summary.json")), &summary))
	return summary.Plan.Commit
}

func TestPlanFromReadsThePlanAndItsFilesFromTheCommit(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan(mainCheck(`steps: [{run: cat /g/a /r/a /m/a}], mounts: [{from: data, to: /m}], files: [{from: golden, to: /g}, {from: root, to: /r}]`))
	fill := func(word string) {
		p.write(".github/golden/a", word+"1 ").write("root/a", word+"2 ").write("data/a", word+"3\n")
	}
	fill("base")
	base := p.proposed()
	fill("head")
	// Nearer to the plan than the base's, so it would win if the change had a say.
	p.write(".github/root/a", "near ").commit()
	if got := p.run("run", "--plan-from", "main").passes("base1 base2 base3\n"); strings.Contains(warnings(got), "plan") {
		t.Error(warnings(got))
	}
	p.run("run").passes("head1 near head3\n")

	p.plan(mainCheck(`steps: [{run: echo mine}]`))
	r := p.run("run", "--plan-from", "main")
	if contains(t, warnings(r.passes("base1 base2 base3\n")), "edits the plan", "--waive plan"); r.planCommit() != base {
		t.Errorf("the plan's commit is %q", r.planCommit())
	}
	p.run("run", "--plan-from", "main", "--waive", "plan").passes("mine\n")
	must(t, os.RemoveAll(p.path(".github")))
	contains(t, warnings(p.run("run", "--plan-from", "main").passes("base1 base2 base3\n")), "deletes the plan")
}

func TestPlanFromFindsAPlanAboveTheWorkspaceAndBehindALink(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan(mainCheck(`steps: [{run: echo base}]`)).write("app/x", "")
	must(t, os.Symlink(".github", p.path("ci")))
	p.proposed()
	p.plan(mainCheck(`steps: [{run: echo mine}]`)).commit()
	p.run("run", "--plan-from", "main", "--workspace", "app", "--plan", "ci/verify.yml").passes("base\n")
}

func TestPlanFromDoesNotAccuseABranchThatIsBehind(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan(mainCheck(`steps: [{run: echo old}]`))
	p.proposed()
	p.git("checkout", "-q", "main")
	p.plan(mainCheck(`steps: [{run: echo new}]`)).commit().git("checkout", "-q", "topic")
	if got := p.run("run", "--plan-from", "main").passes("new\n"); strings.Contains(warnings(got), "plan") {
		t.Error(warnings(got))
	}
}

func TestPlanFromAndLocalImages(t *testing.T) {
	t.Parallel()
	p := sandboxed(t)
	p.image = "oci:image"
	p.plan(mainCheck(`steps: [{run: echo ran}]`)).proposed()
	must(t, os.CopyFS(p.path("image"), os.DirFS(filepath.Join(shared, "image"))))
	p.run("run", "--plan-from", "main").passes("ran\n")
	p.git("add", "image")
	p.git("commit", "-qm", "image")
	p.run("run", "--plan-from", "main").exits(2, "oci:image", "is not in commit", "--waive plan")
	p.write("image/index.json", "spoilt")
	if got := p.run("run", "--plan-from", "HEAD").passes("ran\n"); !strings.HasPrefix(got.Image.Ref, "oci:image") {
		t.Errorf("the image is %s", got.Image.Ref)
	}
}

func TestPlanFromRefusesASubmodule(t *testing.T) {
	t.Parallel()
	p := newProject(t).plan(mainCheck(`held-out: [{from: sub, to: t}], steps: [{run: x}]`))
	sub := *p
	sub.dir = p.path("sub")
	sub.plan(mainCheck(`steps: [{run: x}]`)).commit()
	p.proposed()
	p.run("run", "--plan-from=main").exits(2, "held-out", "is a submodule")
	p.run("run", "--plan-from=main", "--plan=sub/.github/verify.yml").exits(3, "lies in a submodule")
}

func TestPlanFromTakesTheJudgeAndTheImageContextFromTheCommit(t *testing.T) {
	t.Parallel()
	const score = `echo '{"scores": {"ok": {"score": %d, "reason": "as written", "evidence": [{"run": "head"}]}}}'`
	p := sandboxed(t).plan(mainCheck(`judge: {from: judge, argv: [sh, score], min: {ok: 1}}, steps: [{run: "true"}]`)+"  built: {image-context: docker, steps: [{run: x}]}\n").
		write("judge/score", fmt.Sprintf(score, 0)).write("docker/Dockerfile", "FROM a\n")
	p.proposed()
	hash := strings.TrimSpace(p.run("context-hash", "docker").exits(0).stdout.String())
	p.write("judge/score", fmt.Sprintf(score, 1)).write("docker/Dockerfile", "FROM b\n").commit()
	p.run("run", "--check=main").expect("")
	r := p.run("run", "--plan-from=main")
	r.expect(receipt.JudgeScore)
	contains(t, r.receipt("built").Message, hash)
}

func TestAFirstPlanGetsNothingOfTheHost(t *testing.T) {
	t.Parallel()
	p, outside := sandboxed(t), tempDir(t)
	p.proposed()
	hostImage := p.image
	p.image = "oci:image"
	must(t, os.CopyFS(p.path("image"), os.DirFS(filepath.Join(shared, "image"))))
	must(t, os.Symlink(outside, p.path("link")))
	for keys, key := range map[string]string{
		`mounts: [{from: ` + outside + `, to: /m}]`:                                         "mounts",
		`mounts: [{from: link, to: /m}]`:                                                    "mounts",
		`held-out: [{from: ../.., to: t}]`:                                                  "held-out",
		`files: [{from: ` + outside + `, to: /f}]`:                                          "files",
		`judge: {from: ` + outside + `, run: x}`:                                            "judge",
		`image: "` + hostImage + `"`:                                                        "image",
		`services: [{image: "docker-daemon:db", port: 1}]`:                                  "image",
		`prepare: {steps: [{run: x}], allow: ["localhost:1"]}`:                              "allow",
		`prepare: {steps: [{run: x}], registry: {url: "http://localhost:1", token-env: T}}`: "registry",
	} {
		p.plan(mainCheck(`steps: [{run: x}], `+keys)).run("run", "--plan-from", "main").exits(2, key+" of check main", "no plan yet")
	}
	p.plan(mainCheck(`steps: [{run: echo first}]`))
	contains(t, warnings(p.run("run", "--plan-from", "main").passes("first\n")), "has no plan")
}

func TestFlagsOfAChangeThatMakeNoSense(t *testing.T) {
	t.Parallel()
	p := newProject(t).plan(mainCheck(`gate: no-regression, steps: [{run: x}]`))
	p.run("run").exits(2, "needs a base", "--base")
	p.proposed()
	for flag, want := range map[string]string{
		"--base=nowhere": "needs a base", "--plan-from=nowhere": "--plan-from must name", "--waive=all": "cannot be waived", "--patch=*.diff": "matches no file",
		"--note=x": "--history", "--history=.verify/h": "out folder",
	} {
		p.run("run", flag).exits(2, want)
	}
	must(t, os.Symlink(tempDir(t), p.path("held")))
	p.plan(mainCheck(`held-out: [{from: held, to: t}], steps: [{run: x}]`)).run("run").exits(2, "held-out", "through a link")
	p.commit().run("run", "--plan-from=HEAD").exits(2, "held-out", "through a link")
}

func TestCandidatesSeeNoSecretOfThePlanNorEachOtherNorTheLedger(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan(mainCheck(`steps: [{run: "find . -type f | sort"}]`)+"  other: {held-out: [{from: held, to: t}], judge: {from: judge, run: x}, steps: [{run: x}]}\n").
		write(".github/held/test", "x").write("judge/score", "x").write("ledger", "")
	for _, name := range []string{"a", "b"} {
		p.write(name+"/fix.patch", "--- /dev/null\n+++ b/"+name+".txt\n@@ -0,0 +1 @@\n+x\n")
	}
	r := p.run("run", "--check=main", "--patch=*/fix.patch", "--history=ledger", "--note=two tries").exits(0)
	if want := "./.github/verify.yml\n./a.txt\n./.github/verify.yml\n./b.txt\n"; r.stdout.String() != want {
		r.fatal("want stdout:\n" + want)
	}
	if got := r.receipt("main@fix-2"); got.Patch.Name != "fix-2" || strings.Count(p.read("ledger"), "two tries") != 2 {
		t.Errorf("patch %+v, ledger:\n%s", got.Patch, p.read("ledger"))
	}
}

func TestActionOnAPullRequestRunsTheBasesPlanInAShallowClone(t *testing.T) {
	t.Parallel()
	server, files := tempDir(t), tempDir(t)
	origin := sandboxed(t)
	origin.dir = filepath.Join(server, "octo", "hello")
	origin.plan(mainCheck(`when: {changed: [answer], labels: [bug]}, steps: [{run: grep -x 42 answer}]`)).write("answer", "42\n")
	base := origin.proposed()
	head := origin.plan(mainCheck(`steps: [{run: "true"}]`)).write("answer", "41\n").commit().git("rev-parse", "HEAD")

	p := newProject(t)
	p.git("clone", "-q", "--depth=1", "file://"+origin.dir, ".")
	action := func(base, label string, inputs ...string) *result {
		event := fmt.Sprintf(`{"pull_request":{"number":7,"labels":[{"name":%q}],"head":{"sha":%q},"base":{"sha":%q,"ref":"main"}}}`, label, head, base)
		must(t, os.WriteFile(files+"/event", []byte(event), 0o644))
		must(t, os.WriteFile(files+"/summary", nil, 0o644))
		p.env = append([]string{
			"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=" + files + "/event", "GITHUB_SERVER_URL=file://" + server, "GITHUB_REPOSITORY=octo/hello", "GITHUB_SHA=" + head,
			"GITHUB_WORKSPACE=" + p.dir, "GITHUB_OUTPUT=" + files + "/output", "GITHUB_STEP_SUMMARY=" + files + "/summary",
			"INPUT_TOKEN=", "INPUT_UPLOAD=false", "INPUT_BACKEND=" + *backend, "INPUT_RUNTIME=" + *engineRuntime,
		}, inputs...)
		return p.run("action")
	}

	contains(t, warnings(action(base, "bug").expect(receipt.ExitCode)), "edits the plan")
	summary, err := os.ReadFile(files + "/summary")
	must(t, err)
	contains(t, string(summary), "--base="+base, "--plan-from="+base, "--label=bug")
	if count := p.git("rev-list", "--all", "--count"); count != "1" {
		t.Errorf("the checkout now has %s commits", count)
	}
	if r := action(base, "docs").exits(0); r.receipt("main").Verdict != receipt.Skipped {
		r.fatal("it was not skipped")
	}
	action(base, "bug", "INPUT_WAIVE=plan").expect("")

	lost := strings.Repeat("1", 40)
	action(lost, "bug").exits(3, "the plan must come from the base")
	action("", "bug").exits(3, "the plan must come from the base")
	action(lost, "bug", "INPUT_IMAGE="+p.image, "INPUT_RUN=true").expect("")
}

func TestPresetGoGateExample(t *testing.T) {
	t.Parallel()
	p, proxy := onGo(t)
	must(t, os.CopyFS(p.dir, os.DirFS(filepath.Join(repository, "examples/gate"))))
	p.change(".github/verify.yml", "golang:1.26", p.image).fetchFrom("go", proxy).fetchFrom("go", proxy).proposed()
	p.change("ledger.go", "people < 1", "people < 1 || people > 1000")
	r := p.run("run", "--plan-from=main", "--check=fix", "--label=bug").exits(1)
	if got := r.receipt("fix"); got.Reason != receipt.NotRed {
		r.fatal("a fix with no test is " + string(got.Reason))
	}
	p.write("crowd_test.go", "package ledger\n\nimport \"testing\"\n\nfunc TestCrowd(t *testing.T) {\n\tif _, err := Split(1, 1001); err == nil {\n\t\tt.Fail()\n\t}\n}\n")
	r = p.run("run", "--plan-from=main", "--label=bug").exits(0)
	if got := r.receipt("fix").Gate; got == nil || len(got.FailToPass) != 1 {
		t.Errorf("gate: %+v", got)
	}
}
