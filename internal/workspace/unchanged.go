package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

var errMoved = errors.New("the workspace may have changed")

// Unchanged reports whether HEAD and every visible path are certainly as the scan found it. It takes a fraction
// of a scan, which alone can tell whether a path that may have changed has changed the tree.
func (s *Snapshot) Unchanged(ctx context.Context) bool {
	if s.repo != nil && s.repo.plainHead().String() != s.Commit {
		return false
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	var check func(dir *node) error
	check = func(dir *node) error {
		if ctx.Err() != nil || !s.folderUnchanged(dir) {
			return errMoved
		}
		for i := range dir.children {
			if n := &dir.children[i]; n.kind == kindDir && !n.hidden && !group.TryGo(func() error { return check(n) }) {
				if err := check(n); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return hasStamps && errors.Join(check(s.root), group.Wait()) == nil
}

// folderUnchanged looks at a folder and its files, but not into its folders.
func (s *Snapshot) folderUnchanged(dir *node) bool {
	f, err := openFolder(filepath.Join(s.Dir, dir.path))
	if err != nil {
		return false
	}
	defer f.close()
	self, err := f.stat(".")
	if err != nil || self.stamp.inode != dir.stamp.inode || self.owner != dir.owner || self.permissions != dir.permissions {
		return false
	}
	// A folder's stamp also moves for a file that came and went, and when the out folder is made.
	if self.stamp != dir.stamp || !dir.stamp.settled(s.started) {
		names, err := f.names()
		if err != nil || !slices.EqualFunc(names, dir.children, func(name string, n node) bool { return name == n.name() }) {
			return false
		}
	}
	for i := range dir.children {
		if then := &dir.children[i]; then.kind != kindDir && !then.hidden {
			if now, err := f.stat(then.name()); err != nil || now.stamp != then.stamp || !then.stamp.settled(s.started) {
				return false
			}
		}
	}
	return true
}
