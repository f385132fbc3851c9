//go:build unix

package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

func (c checkout) objectFile(name string) string {
	id := c.git("rev-parse", name)
	return c.path(".git/objects/" + id[:2] + "/" + id[2:])
}

func TestRepositoryCannotHideAChange(t *testing.T) {
	edit := func(c checkout) { c.write(files{"dir/a": "2"}) }
	// second commits the edit, and puts HEAD back.
	second := func(c checkout) string {
		edit(c)
		c.commit()
		id := c.git("rev-parse", "HEAD")
		c.git("update-ref", "HEAD", "HEAD~")
		return id
	}
	for name, hide := range map[string]func(c checkout){
		"assume-unchanged": func(c checkout) { c.git("update-index", "--assume-unchanged", "dir/a"); edit(c) },
		"skip-worktree":    func(c checkout) { c.git("update-index", "--skip-worktree", "dir/a"); edit(c) },
		"skip-worktree, deleted": func(c checkout) {
			c.git("update-index", "--skip-worktree", "dir/a")
			c.must(os.Remove(c.path("dir/a")))
		},
		"staged": func(c checkout) { edit(c); c.git("add", "-A") },
		"untracked and ignored": func(c checkout) {
			edit(c)
			c.git("rm", "-qf", "--cached", "dir/a")
			c.write(files{".git/info/exclude": "a"})
		},
		"replace ref": func(c checkout) {
			c.git("replace", "-f", "HEAD", second(c))
			c.git("config", "core.useReplaceRefs", "true")
		},
		"swapped commit": func(c checkout) { c.must(os.Rename(c.objectFile(second(c)), c.objectFile("HEAD"))) },
		"swapped tree":   func(c checkout) { c.must(os.Rename(c.objectFile(second(c)+"^{tree}"), c.objectFile("HEAD^{tree}"))) },
		"core.worktree": func(c checkout) {
			c.write(files{".git/copy/dir/a": "1", ".git/copy/dir/b": ""})
			c.git("config", "core.worktree", c.path(".git/copy"))
			edit(c)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, files{"dir/a": "1", "dir/b": ""})
			hide(c)
			c.wantDirty()
			c.sub("dir").wantDirty()
		})
	}
}

func TestRunsNothingThatTheWorkspaceNames(t *testing.T) {
	c := newCheckout(t, files{".gitattributes": "* filter=mine diff=mine\n", "a": "1", "dir/b": ""})
	marker := filepath.Join(t.TempDir(), "ran")
	for _, name := range []string{".git/program", ".git/hooks/post-index-change", ".git/hooks/reference-transaction", "bin/git"} {
		c.write(files{name: "#!/bin/sh\necho \"$0\" >>'" + marker + "'\nexit 1\n"})
		c.must(os.Chmod(c.path(name), 0o755))
	}
	program, tree := c.path(".git/program"), c.objectFile("HEAD^{tree}")
	for _, key := range []string{
		"core.fsmonitor", "core.pager", "pager.config", "pager.ls-files", "pager.cat-file",
		"filter.mine.clean", "diff.mine.textconv", "remote.origin.uploadpack",
	} {
		c.git("config", key, program)
	}
	c.git("config", "remote.origin.url", c.dir)
	c.git("config", "remote.origin.promisor", "true")
	c.git("config", "protocol.file.allow", "always")
	c.write(files{"a": "2"})
	t.Setenv("PATH", c.path("bin")+":"+os.Getenv("PATH"))

	wantWarning(t, c.wantDirty().Warnings, `filter "mine" is not run`)
	if tracked, err := Tracked(t.Context(), c.path("dir")); !tracked || err != nil {
		t.Errorf("Tracked = %v, %v", tracked, err)
	}
	c.must(os.Remove(tree)) // A partial clone would fetch it now.
	c.sub("dir").wantDirty()
	if ran, err := os.ReadFile(marker); err == nil {
		t.Errorf("the host ran:\n%s", ran)
	}
}

func TestCallersGitVariablesHaveNoSay(t *testing.T) {
	other := newCheckout(t, files{"other": ""})
	c := newCheckout(t, files{"a": ""})
	t.Setenv("GIT_DIR", other.path(".git"))
	t.Setenv("GIT_INDEX_FILE", other.path("other"))
	t.Setenv("GIT_OBJECT_DIRECTORY", other.path(".git/objects"))
	t.Setenv("GIT_CONFIG_PARAMETERS", "broken")
	c.wantClean()
}

func TestWritesNothing(t *testing.T) {
	c := newCheckout(t, files{"a": "1", "b": "1"})
	c.git("update-index", "--split-index")
	c.write(files{"a": "1", "b": "2", "c": "\r\n"})
	state := func() (lines []string) {
		c.must(filepath.Walk(c.dir, func(p string, info fs.FileInfo, err error) error {
			lines = append(lines, fmt.Sprint(p, info.Size(), info.ModTime()))
			return err
		}))
		return lines
	}
	before := state()
	time.Sleep(20 * time.Millisecond) // A write within one tick of the clock would not show.
	c.wantDirty()
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedRepositoryIsDirty(t *testing.T) {
	defer func(d time.Duration) { gitTimeout = d }(gitTimeout)
	gitTimeout = time.Second
	for name, damage := range map[string]func(c checkout){
		"index":   func(c checkout) { c.write(files{".git/index": "damaged"}) },
		"config":  func(c checkout) { c.write(files{".git/config": "[damaged"}) },
		"no HEAD": func(c checkout) { c.must(os.Remove(c.path(".git/HEAD"))) },
		"included FIFO": func(c checkout) {
			c.must(unix.Mkfifo(c.path(".git/pipe"), 0o644))
			c.git("config", "include.path", "pipe")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, files{"a": "1"})
			tree := c.git("rev-parse", "HEAD^{tree}")
			damage(c)
			s := c.wantDirty()
			wantWarning(t, s.Warnings, "commit is unknown")
			if s.Tree != tree || s.Commit != "" || strings.Contains(fmt.Sprint(s.Warnings), c.dir) {
				t.Errorf("snapshot = %+v", s)
			}
		})
	}
}
