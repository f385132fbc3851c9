//go:build unix

package workspace

import (
	"os"
	"testing"
	"time"
)

func TestUnchanged(t *testing.T) {
	rename := func(from, to string) func(checkout) {
		return func(c checkout) { c.must(os.Rename(c.path(from), c.path(to))) }
	}
	cases := map[string]struct {
		edit func(checkout)
		want bool
	}{
		"nothing":     {func(checkout) {}, true},
		"out folder":  {func(c checkout) { c.write(files{"out/new": ""}) }, true},
		"repository":  {func(c checkout) { c.git("tag", "v1") }, true},
		"came, went":  {func(c checkout) { c.write(files{"d/new": ""}); c.must(os.Remove(c.path("d/new"))) }, true},
		"committed":   {edit: checkout.commit},
		"added":       {edit: func(c checkout) { c.write(files{"d/e/new": ""}) }},
		"removed":     {edit: func(c checkout) { c.must(os.Remove(c.path("d/e/f"))) }},
		"renamed":     {edit: rename("d/e", "d/g")},
		"mode":        {edit: func(c checkout) { c.must(os.Chmod(c.path("a"), 0o755)) }},
		"ignored":     {edit: func(c checkout) { c.write(files{"built/x": "2"}) }},
		"made a link": {edit: func(c checkout) { rename("d/e", "out/e")(c); c.must(os.Symlink("../out/e", c.path("d/e"))) }},
		"by another name, with its size and time": {edit: func(c checkout) {
			info, err := os.Stat(c.path("d/e/f"))
			c.must(err)
			c.write(files{"out/link": "2"})
			c.must(os.Chtimes(c.path("out/link"), info.ModTime(), info.ModTime()))
		}},
	}
	checkouts := map[string]checkout{}
	for name := range cases {
		c := newCheckout(t, files{".gitignore": "built\nout\n", "a": "1", "d/e/f": "1", "built/x": "1", "out/old": ""})
		c.must(os.Link(c.path("d/e/f"), c.path("out/link")))
		checkouts[name] = c
	}
	time.Sleep(150 * time.Millisecond)
	for name, c := range checkouts {
		s := c.scan(c.path("out"))
		cases[name].edit(c)
		if got := s.Unchanged(t.Context()); got != cases[name].want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAFileThatJustChangedIsNotVouchedFor(t *testing.T) {
	s := newFolder(t, files{"a": "1"}).scan()
	s.started = time.Unix(0, s.root.child("a").stamp.ctime).Add(time.Millisecond)
	if s.Unchanged(t.Context()) {
		t.Error("a second write within the clock's tick would be missed")
	}
}

func TestKeptHeadFollowsEveryMove(t *testing.T) {
	c, cacheDir := newCheckout(t, files{"d/a": "1"}), t.TempDir()
	for i, move := range [][]string{
		{"branch", "first"}, {"commit", "-qam", "second"}, {"pack-refs", "--all"}, {"commit", "-qam", "third"},
		{"checkout", "-qf", "first"}, {"checkout", "-qf", "--detach", "@{-1}"}, {"reset", "-q", "HEAD~"},
	} {
		c.write(files{"d/a": string(rune('b' + i))})
		c.git(move...)
		for _, in := range []checkout{c, c.sub("d"), c, c.sub("d")} {
			if got, want := in.scanCached(cacheDir), in.scan(); got.Commit != c.git("rev-parse", "HEAD") || got.Dirty != want.Dirty {
				t.Errorf("after %q: commit %s, dirty %v", move, got.Commit, got.Dirty)
			}
		}
		if got := findRepo(c.dir).plainHead().String(); got != c.git("rev-parse", "HEAD") {
			t.Errorf("after %q, HEAD was read as %q", move, got)
		}
	}
	c.write(files{".git/config": "[[["})
	wantWarning(t, c.scanCached(cacheDir).Warnings, "cannot read the repository")
}
