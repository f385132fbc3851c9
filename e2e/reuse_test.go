//go:build linux

package e2e

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/org/verify-action/internal/receipt"
)

const monorepo = `checks: {main: {sources: [api], artifacts: [out], steps: [{run: "ls; head -c8 /dev/urandom | od >out; test ! -e api/broken"}]}}`

func TestReuseRepeatsAPassUntilWhatItSeesChanges(t *testing.T) {
	p := sandboxed(t).write("api/a", "1").write("web/b", "1").write(".gitignore", "*.log\n").plan(monorepo)
	p.cache, p.env = tempDir(t), []string{"CI=", "GITHUB_ACTIONS="}
	first := p.run("run", "--reuse").passes("api\n")
	digest, made := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(p.read(".verify/main/receipt.json")))), p.read(".verify/main/artifacts/out")
	second := p.write("web/b", "2").run("run", "--reuse").passes("")
	if second.ReusedFrom != digest || second.ID == first.ID || second.Source.Tree == first.Source.Tree || p.read(".verify/main/artifacts/out") != made {
		t.Errorf("%+v", second)
	}
	p.run("run").passes("api\n")
	p.run("run", "--reuse", "--env", "A=1").passes("api\n")
	p.write("api/a", "2").run("run", "--reuse").passes("api\n")
	p.write("api/ignored.log", "").run("run", "--reuse").passes("api\n")
	must(t, os.Chmod(p.path("api/a"), 0o646))
	last := p.run("run", "--reuse").passes("api\n")
	must(t, os.WriteFile(filepath.Join(p.cache, "receipts", strings.TrimPrefix(last.ReuseKey, "sha256:"), "artifacts/out"), []byte("forged"), 0o644))
	p.run("run", "--reuse").exits(0, "not reused", "api\n")
	for range 2 {
		p.write("api/broken", "").run("run", "--reuse").expect(receipt.ExitCode)
	}
}

func TestReuseInCITakesOnlyOurSignature(t *testing.T) {
	p, keys := sandboxed(t).write("api/a", "1").plan(monorepo), newProject(t)
	for _, name := range []string{"ours", "theirs"} {
		_, key, err := ed25519.GenerateKey(nil)
		must(t, err)
		der, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		keys.write(name, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
	}
	p.cache, p.env = tempDir(t), []string{"CI=", "GITHUB_ACTIONS="}
	p.run("run", "--reuse").passes("api\n")
	p.env = []string{"CI=true", "GITHUB_ACTIONS=false"}
	p.run("run", "--reuse").exits(0, "api\n", "--sign-key")
	p.run("run", "--reuse", "--sign-key", keys.path("theirs")).passes("api\n")
	p.run("run", "--reuse", "--sign-key", keys.path("ours")).passes("api\n")
	if got := p.run("run", "--reuse", "--sign-key", keys.path("ours")).passes(""); got.ReusedFrom == "" || !got.Signature.Signed {
		t.Errorf("%+v", got)
	}
}

func TestAnotherPlanOrADirtyShardVouchesForNoCommit(t *testing.T) {
	p := sandboxed(t).write(".gitignore", ".*\n").plan(`checks: {main: {steps: [{run: "true"}]}, other: {steps: [{run: "true"}]}}`).write("file", "").commit()
	p.run("run").passes("")
	p.run("audit", ".verify", "--plan", ".github/verify.yml").exits(0)
	p.sh("true").passes("")
	p.run("audit", ".verify", "--plan", ".github/verify.yml").exits(3, "plan")
	p.write("file", "edited").run("run", "--shard", "1/1").exits(0)
	p.run("merge", ".verify", "--out", tempDir(t), "--commit", p.git("rev-parse", "HEAD")).exits(3, "clean")
	p.run("run", "--sign-key", "").exits(2, "is empty")
}

func TestJobsRunSideBySideWithUnmixedLogs(t *testing.T) {
	p := sandboxed(t).plan(`checks:
		  a: {steps: [{run: "for i in 1 2 3 4; do echo a; sleep 0.2; done"}]}
		  b: {steps: [{run: "for i in 1 2 3 4; do echo b; sleep 0.2; done; exit 1"}]}
		  c: {steps: [{run: "echo c"}]}`)
	r := p.run("run", "--jobs", "2").exits(1, "a\na\na\na\n", "b\nb\nb\nb\n", "c\n")
	a, b := r.receipt("a"), r.receipt("b")
	if apart := b.StartedAt.Sub(a.StartedAt).Abs().Milliseconds(); apart >= min(a.ElapsedMs, b.ElapsedMs) || a.Verdict != receipt.Passed || b.Verdict != receipt.Failed {
		t.Errorf("%+v\n%+v", a, b)
	}
	p.run("run", "--jobs", "0").exits(2, "--jobs")
}

func TestReuseNeedsNoSandboxAndNoLayer(t *testing.T) {
	p := sandboxed(t).write("api/a", "1").plan(monorepo)
	p.cache, p.env = tempDir(t), []string{"CI=", "GITHUB_ACTIONS="}
	p.run("run", "--reuse").passes("api\n")
	layers := filepath.Join(p.cache, "layers")
	removeAll(layers)
	if got := p.run("run", "--reuse").passes(""); got.ReusedFrom == "" || got.Sandbox.Backend != "libcontainer" {
		t.Errorf("%+v", got)
	}
	if _, err := os.Stat(layers); err == nil {
		t.Error("the backend was opened")
	}
	// Another backend's pass is its own.
	p.run("run", "--reuse", "--backend", "rootless").passes("api\n")
	if got := p.run("run", "--reuse", "--backend", "rootless").passes(""); got.ReusedFrom == "" || got.Sandbox.Backend != "rootless" {
		t.Errorf("%+v", got)
	}
}

// Each check passes only for having seen "yes", and the file says "no!" before and after.
func TestReuseKeepsNoPassThatSawAFileChange(t *testing.T) {
	for _, name := range []string{"tracked", "ignored", "mounted"} {
		t.Run(name, func(t *testing.T) {
			p, mounted := sandboxed(t).write(".gitignore", "ignored\n").write("tracked", "no!").write("ignored", "no!"), newProject(t).write("mounted", "no!")
			p.cache, p.env = tempDir(t), []string{"CI=", "GITHUB_ACTIONS="}
			script := "says() { until cat tracked ignored /m/mounted | grep -q $1; do sleep 0.02; done; }; echo ready; says yes; echo seen; says no.no.no."
			p.plan(fmt.Sprintf("checks: {main: {mounts: [{from: ../%s, to: /m}], steps: [{run: %q}]}}", filepath.Base(mounted.dir), script)).commit()
			holder := map[bool]*project{false: p, true: mounted}[name == "mounted"]
			r := p.start("run", "--reuse").await("ready")
			holder.write(name, "yes")
			r.await("seen")
			holder.write(name, "no!")
			if got := r.wait().exits(0, "not kept").receipt("main"); got.ReuseKey != "" {
				t.Errorf("%+v", got)
			}
		})
	}
}

// Only the first write to a mapped page moves the file's times.
func TestReuseReadsTheBytes(t *testing.T) {
	p := sandboxed(t).write("flag", "yes")
	p.cache, p.env = tempDir(t), []string{"CI=", "GITHUB_ACTIONS="}
	file, err := os.OpenFile(p.path("flag"), os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 3, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	must(t, err)
	copy(mapped, "yes")
	time.Sleep(150 * time.Millisecond)
	p.sh("grep yes flag", "--reuse").passes("yes\n")
	copy(mapped, "no!")
	must(t, syscall.Munmap(mapped))
	p.sh("grep yes flag", "--reuse").expect(receipt.ExitCode)
}
