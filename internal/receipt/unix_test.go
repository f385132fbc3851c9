//go:build unix

package receipt

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLinksAndFIFOs(t *testing.T) {
	run, outside := finished(t, ""), t.TempDir()
	put(t, outside, "secret", "secret")
	link := filepath.Join(outside, "link")
	must(t, os.Symlink(run.Dir, link))
	_, err := Create(link + "/")
	wantError(t, err, "it is a link")

	log := run.Receipts[0].Steps[0].Stdout
	file := filepath.Join(run.ReceiptDir(0), log.Path)
	for want, replace := range map[string]func() error{
		"escapes":            func() error { return os.Symlink(filepath.Join(outside, "secret"), file) },
		"not a regular file": func() error { return unix.Mkfifo(file, 0o644) },
	} {
		must(t, os.Remove(file))
		must(t, replace())
		_, err = run.Tail(0, log, 10)
		wantError(t, err, want)
		_, err = Create(run.Dir)
		wantError(t, err, log.Path)
	}
}

func TestModesIgnoreTheUmask(t *testing.T) {
	defer unix.Umask(unix.Umask(0o077))
	dir := finished(t, "").Dir
	for _, name := range []string{SummaryName, "c0/receipt.json", "c0/logs/1.stdout.log", "c0/artifacts/receipt.json"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode() != 0o644 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}
