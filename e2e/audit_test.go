//go:build linux

package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAudit(t *testing.T) {
	t.Parallel()
	p := sandboxed(t).plan("checks:\n  one: {steps: [{run: echo one}]}\n  two: {steps: [{run: echo two}]}\n")
	p.write(".gitignore", ".verify\n").write("a/file", "a").write("b/file", "b").commit()
	head, keys := p.git("rev-parse", "HEAD"), newProject(t)
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	privateDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	publicDER, err := x509.MarshalPKIXPublicKey(public)
	must(t, err)
	keys.write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER})))
	keys.write("pub", string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER})))
	audit := func(flags ...string) *result { return p.run(append([]string{"audit", ".verify"}, flags...)...) }

	audit().exits(2, "give an out folder")
	one := p.run("run", "--sign-key", keys.path("key")).exits(0).receipt("one")
	audit("--key", keys.path("pub"), "--commit", head, "--image", one.Image.Digest, "--require-enforced", "no-network").exits(0, "the whole plan passed", head)
	audit().exits(0, "consistency only, not origin")
	audit("--commit", strings.Repeat("0", 40)).exits(3, "judged commit "+head)
	audit("--commit", head[:7]).exits(2, "whole id")
	audit("--key", keys.path("absent")).exits(2, "--key")
	for _, flag := range []string{"--key", "--commit", "--image", "--check", "--require-enforced"} {
		audit(flag, "").exits(2, flag+" is empty")
	}
	audit("--check", "one", "--check", "").exits(2, "--check is empty")
	zipped := tempDir(t) + "/receipts.zip"
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	must(t, errors.Join(w.AddFS(os.DirFS(p.path(".verify"))), w.Close(), os.WriteFile(zipped, packed.Bytes(), 0o644)))
	p.run("audit", zipped).exits(0)
	p.run("show", zipped).exits(0, "one: passed", "two: passed")
	log := filepath.Join("one", one.Steps[0].Stdout.Path)
	p.write(".verify/"+log, "two\n")
	audit().exits(3, log, "was changed")

	p.run("run", "--check", "one").exits(0)
	audit().exits(1, "only a part")
	audit("--check", "one").exits(0)
	audit("--check", "one", "--key", keys.path("pub")).exits(3, "not signed")

	p.git("sparse-checkout", "set", "a", ".github")
	p.run("run").exits(0)
	audit("--commit", head).exits(3, "sparse checkout")

	p.write("a/file", "changed").run("run").exits(0)
	audit().exits(3, "dirty")
	must(t, syscall.Mkfifo(p.path(".verify/pipe"), 0o644))
	audit().exits(3, "special file")
}
