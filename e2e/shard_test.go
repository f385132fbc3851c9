//go:build linux

package e2e

import (
	"archive/zip"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/receipt/receipttest"
)

// shardKeys returns the paths of a private key and its public one.
func shardKeys(t *testing.T) (private, public string) {
	pub, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	pubDER, err := x509.MarshalPKIXPublicKey(pub)
	must(t, err)
	dir := tempDir(t)
	must(t, os.WriteFile(dir+"/key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	must(t, os.WriteFile(dir+"/pub", pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: pubDER}), 0o644))
	return dir + "/key", dir + "/pub"
}

func TestShardsMergeIntoOneRun(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan("checks: {a: {steps: [{run: 'echo a'}]}, b: {steps: [{run: 'echo b'}]}}").commit()
	parts, other := tempDir(t), tempDir(t)
	key, pub := shardKeys(t)
	strangersKey, strangers := shardKeys(t)
	one, two, three, out := parts+"/1", parts+"/2", parts+"/3", other+"/out"
	for i, dir := range []string{one, two, three} {
		p.run("run", "--shard", fmt.Sprintf("%d/3", i+1), "--out", dir, "--sign-key", key).exits(0)
		p.run("audit", dir, "--key", pub).exits(1)
	}
	idle, err := os.ReadFile(three + "/summary.json")
	must(t, err)
	receipttest.Validate(t, "summary", idle)
	contains(t, string(idle), `"verdict": "skipped"`)

	p.run("merge", parts, "--out", out, "--sign-key", key).exits(0, "passed")
	p.run("audit", out, "--key", pub).exits(0)
	if diff, err := asRoot("cmp", two+"/b/receipt.json", out+"/b/receipt.json").CombinedOutput(); err != nil {
		t.Errorf("merge changed a receipt: %s", diff)
	}
	file, err := os.Create(other + "/2.zip")
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, archive.AddFS(os.DirFS(two)))
	must(t, archive.Close())
	must(t, file.Close())
	p.run("merge", three, file.Name(), one, "--out", out, "--key", pub).exits(0)
	p.run("audit", out).exits(0)
	p.run("audit", out, "--key", pub).exits(3)

	refused := func(why string, args ...string) {
		t.Helper()
		p.run("merge", parts, "--out", out).exits(0)
		p.run(append([]string{"merge", "--out", out}, args...)...).exits(3, why)
		if _, err := os.Stat(out + "/summary.json"); err == nil {
			t.Errorf("%s: the earlier pass is still there", why)
		}
	}
	refused("missing shard 3/3", one, two)
	refused("does not exist", one, two, other+"/absent")
	refused("doubled", parts, file.Name())
	refused(one, parts, "--key", strangers)
	refused(one, parts, "--sign-key", strangersKey)
	refused("commit", parts, "--commit", strings.Repeat("0", 40))
	must(t, os.CopyFS(other+"/altered", os.DirFS(two)))
	must(t, os.WriteFile(other+"/altered/b/extra", nil, 0o644))
	refused("extra", one, other+"/altered", three)
	odd := other + "/odd"
	p.run("run", "--shard", "3/4", "--out", odd).exits(0)
	refused("different shard count", one, two, odd)
	p.run("run", "--shard", "3/3", "--check", "a", "--out", odd).exits(0)
	refused("different list of jobs", one, two, odd)
	p.run("merge", one, two, three, "--out", one).exits(2)
	p.run("merge", parts, "--out", parts+"/out").exits(2)
	p.run("merge", one, two, three, "--out", parts).exits(2)
	p.write("new", "").run("run", "--shard", "3/3", "--out", odd).exits(0)
	refused("different tree", one, two, odd)
	p.commit().run("run", "--shard", "3/3", "--out", odd).exits(0)
	refused("different commit", one, two, odd)
	for _, bad := range []string{"0/3", "4/3", "1/0", "2", "a/b", "1/2/3"} {
		p.run("run", "--shard", bad).exits(2, "--shard")
	}
}

func TestShardsGiveTheScoreboardOfAWholeRun(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).write("n", "0\n").plan("checks: {odd: {steps: [{run: 'grep -q [13] n'}]}, big: {steps: [{run: 'grep -q [23] n'}]}}").commit()
	patches, parts, other := tempDir(t), tempDir(t), tempDir(t)
	patch := func(name string, n int) {
		must(t, os.WriteFile(patches+"/"+name, fmt.Appendf(nil, "--- a/n\n+++ b/n\n@@ -1 +1 @@\n-0\n+%d\n", n), 0o644))
	}
	patch("one.patch", 1)
	patch("three.patch", 3)
	run := func(out string, flags ...string) *result {
		return p.run(append([]string{"run", "--patch", patches + "/*", "--out", out}, flags...)...)
	}
	run(other + "/whole").exits(1)
	run(parts+"/1", "--shard", "1/2").exits(1)
	run(parts+"/2", "--shard", "2/2").exits(0)
	p.run("merge", parts, "--out", other+"/merged").exits(1, "three")
	contains(t, p.run("audit", other+"/merged").stdout.String(), "Intact")
	var summaries [2]receipt.Summary
	for i, name := range []string{"whole", "merged"} {
		data, err := os.ReadFile(filepath.Join(other, name, "summary.json"))
		must(t, err)
		receipttest.Validate(t, "summary", data)
		must(t, json.Unmarshal(data, &summaries[i]))
	}
	if diff := cmp.Diff(summaries[0].Scoreboard, summaries[1].Scoreboard); diff != "" || len(summaries[1].Scoreboard) != 2 {
		t.Errorf("the scoreboards differ, or are empty:\n%s", diff)
	}
	step := *p
	step.env = []string{"INPUT_COMMAND=merge", "INPUT_RECEIPTS=" + parts + "/1, " + parts + "/2", "INPUT_OUT=" + other + "/merged", "INPUT_UPLOAD=false",
		"GITHUB_EVENT_PATH=", "GITHUB_OUTPUT=" + p.path(".git/output"), "GITHUB_STEP_SUMMARY=" + p.path(".git/summary")}
	step.run("action").exits(1, "::error")
	contains(t, p.read(".git/output"), "failed", "exit_code")
	contains(t, p.read(".git/summary"), "big@one", "three")
	step.env = append(step.env, "INPUT_FAIL=false")
	step.run("action").exits(0)
	step.env = append(step.env, "INPUT_COMMAND=run")
	step.run("action").exits(2, "`receipts` does not go with")
	p.run("merge", other+"/whole", "--out", other+"/merged").exits(3, "not a shard")
	patch("one.patch", 5)
	run(parts+"/2", "--shard", "2/2").exits(0)
	p.run("merge", parts, "--out", other+"/merged").exits(3, "different patch set")
}

func TestShardMatrixInARealRunner(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan("checks: {a: {steps: [{run: 'true'}]}, b: {steps: [{run: 'true'}]}, c: {steps: [{run: 'true'}]}, d: {steps: [{run: 'true'}]}}")
	key, pub := shardKeys(t)
	secret, err := os.ReadFile(key)
	must(t, err)
	public, err := os.ReadFile(pub)
	must(t, err)
	log, steps := p.actAfter(t, `
		  shard:
		    runs-on: ubuntu-latest
		    strategy: {fail-fast: false, matrix: {shard: [1, 2, 3]}}
		    steps:
		      - uses: actions/checkout@v4
		      - uses: org/verify-action@v1
		        with: {binary: $BINARY, shard: "${{ matrix.shard }}/3", sign-key: "${{ secrets.KEY }}"}
		  verify:
		    needs: shard
		    if: always()
		    runs-on: ubuntu-latest
		    steps:`, `
		      - id: merge
		        uses: org/verify-action@v1
		        with: {binary: $BINARY, command: merge, sign-key: "${{ secrets.KEY }}", commit: "${{ github.sha }}"}
		      - id: audit
		        uses: org/verify-action@v1
		        with: {binary: $BINARY, command: audit, receipts: "${{ steps.merge.outputs.receipt-path }}", key: `+fmt.Sprintf("%q", public)+`}
		      - run: echo >.verify/a/extra
		      - id: altered
		        uses: org/verify-action@v1
		        continue-on-error: true
		        with: {binary: $BINARY, command: audit, receipts: .verify, key: `+pub+`}
		      - id: missing
		        uses: org/verify-action@v1
		        continue-on-error: true
		        with: {binary: $BINARY, command: merge, receipts: absent, out: other}`,
		"--artifact-server-path", tempDir(t), "--artifact-server-addr", "127.0.0.1", "--secret", "KEY="+string(secret))
	for id, want := range map[string]string{
		"merge": "success passed", "audit": "success passed", "altered": "failure blocked bad_receipts", "missing": "failure blocked bad_receipts",
	} {
		if got := steps[id].String(); got != want {
			t.Fatalf("step %s: got %q, want %q\n%s", id, got, want, log)
		}
	}
	merged := steps["merge"].Outputs
	if merged["artifact-id"] == "" || merged["summary-digest"] != steps["audit"].Outputs["summary-digest"] || strings.Contains(log, "Job failed") {
		t.Errorf("outputs: %v\n%s", merged, log)
	}
	contains(t, log, "shard 1/3 has 2 of 4 jobs", "verify-shard-3-of-3-", "merged 3 shards")
}
