//go:build unix

package workspace

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Every form of index reads as `git ls-files` lists it, and git is asked only for those that need it.
func TestIndexReadsAsGitListsIt(t *testing.T) {
	for name, c := range map[string]struct {
		init     []string
		commands []string
		asksGit  bool
	}{
		"version 2": {},
		"version 3": {commands: []string{"update-index --skip-worktree a/b", "add -N new"}},
		"version 4": {commands: []string{"update-index --skip-worktree a/b", "update-index --index-version 4"}},
		"sha256":    {init: []string{"--object-format=sha256"}},
		"sha256, 4": {init: []string{"--object-format=sha256"}, commands: []string{"update-index --index-version 4"}},
		"conflict":  {commands: []string{"rm -q a/b", "commit -qm one", "mv ab renamed", "commit -qm two", "read-tree -m HEAD~ HEAD HEAD~2"}},
		"untracked": {commands: []string{"update-index --force-untracked-cache"}},
		"split":     {commands: []string{"update-index --split-index"}, asksGit: true},
		"sparse":    {commands: []string{"sparse-checkout set --sparse-index a"}, asksGit: true},
	} {
		t.Run(name, func(t *testing.T) {
			long := strings.Repeat(strings.Repeat("x", 200)+"/", 3) + "end"
			repository := newCheckout(t, files{"a/b": "1", "a.b": "2", "a-/c": "3", "ab": "4", "a/c/\xff é\n": "5", long: "6", "z": ""}, c.init...)
			repository.write(files{"new": ""})
			for _, command := range c.commands {
				repository.git(strings.Fields(command)...)
			}
			r := findRepo(repository.dir)
			if err := r.readIndexFile(func() {}, func(*indexEntry) {}); errors.Is(err, errAskGit) != c.asksGit {
				t.Errorf("reading it gave %v", err)
			}
			for _, folder := range []string{"", "a"} {
				want, err := parseIndex(repository.sub(folder).git("ls-files", "-z", "-t", "--stage"))
				repository.must(err)
				got, err := readIndex(t.Context(), git{repo: r, program: findGit(r.top), dir: repository.path(folder)})
				repository.must(err)
				if diff := cmp.Diff(want, got, cmp.AllowUnexported(indexNode{})); diff != "" || got.empty() {
					t.Errorf("in %q (-git +ours):\n%s", folder, diff)
				}
			}
		})
	}
}

func TestIndexOutOfOrderIsDamaged(t *testing.T) {
	const entry = "H 100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 0\t"
	if _, err := parseIndex(entry + "b\x00" + entry + "a\x00"); !errors.Is(err, errIndexDamaged) {
		t.Errorf("got %v", err)
	}
}

func FuzzIndexFile(f *testing.F) {
	c := newCheckout(f, files{"a/b": "1", "a/c": "2"})
	for _, version := range []string{"2", "4"} {
		c.git("update-index", "--index-version", version)
		data, err := os.ReadFile(c.path(".git/index"))
		c.must(err)
		f.Add(data[:len(data)-int(sha1IDs)])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b, entries := newIndexBuilder(), 0
		err := decodeIndex(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), sha1IDs, func(e *indexEntry) {
			entries++
			b.add(e.path, e)
		})
		if err == nil && b.root.empty() != (entries == 0) {
			t.Errorf("%d entries were read, and the tree does not show it", entries)
		}
	})
}
