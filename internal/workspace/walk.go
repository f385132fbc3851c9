package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

type kind uint8

const (
	kindOther kind = iota // a FIFO, a socket or a device
	kindFile
	kindDir
	kindLink
)

type owner struct{ uid, gid uint32 }

// stamp changes whenever a file does. Times are in nanoseconds.
type stamp struct {
	inode              uint64
	ctime, mtime, size int64
}

// settled is false if the file changed so shortly before then that a second change
// could fall in the same tick of the file system's clock, and leave the stamp as it is.
func (s stamp) settled(then time.Time) bool {
	tick := 100 * time.Millisecond
	if s.ctime%int64(time.Second) == 0 {
		tick = 3 * time.Second // It keeps whole seconds, or pairs of them.
	}
	return s.ctime > 0 && s.ctime < then.UnixNano()-int64(tick)
}

// node is one path in the workspace.
type node struct {
	// path is a slash path from the workspace, and empty for its root.
	path  string
	stamp stamp
	owner owner
	// children are sorted by name.
	children []node
	// err says why a folder could not be listed.
	err         error
	kind        kind
	permissions uint16
	// hidden is set for what no sandbox sees and no tree holds.
	hidden bool
	// ignored is set for what is not in the tree, but visible.
	ignored bool
}

func (n *node) name() string { return n.path[strings.LastIndexByte(n.path, '/')+1:] }

// prefix is what the paths of a folder's children start with.
func (n *node) prefix() string {
	if n.path == "" {
		return ""
	}
	return n.path + "/"
}

func (n *node) display() string {
	if n.kind == kindDir {
		return n.path + "/"
	}
	return n.path
}

func (n *node) child(name string) *node {
	i, ok := slices.BinarySearchFunc(n.children, name, func(c node, name string) int { return strings.Compare(c.name(), name) })
	if !ok {
		return nil
	}
	return &n.children[i]
}

// walker lists all of the workspace, ignored folders too: they may hold a
// .git, or files of another owner.
type walker struct {
	dir   string
	skip  map[string]bool
	hides func(name string) bool
	slots chan struct{}
	wg    sync.WaitGroup
}

// walk does not enter the paths in skip, or those with a name that hides says yes to, and marks them as hidden.
func walk(ctx context.Context, dir string, skip []string, hides func(name string) bool) (*node, error) {
	root, err := statRoot(dir)
	if err != nil {
		return nil, err
	}
	w := &walker{dir: dir, skip: map[string]bool{}, hides: hides, slots: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	for _, p := range skip {
		w.skip[p] = true
	}
	w.list(ctx, root)
	w.wg.Wait()
	if root.err != nil {
		return nil, unreadable(".", root.err)
	}
	return root, ctx.Err()
}

func (w *walker) list(ctx context.Context, dir *node) {
	if ctx.Err() != nil {
		return
	}
	if dir.children, dir.err = readDir(filepath.Join(w.dir, dir.path), dir.prefix()); errors.Is(dir.err, fs.ErrNotExist) {
		dir.err = nil // It was removed just now.
	}
	for i := range dir.children {
		n := &dir.children[i]
		if n.hidden = w.hides(n.name()) || w.skip[n.path]; n.hidden || n.kind != kindDir {
			continue
		}
		select {
		case w.slots <- struct{}{}:
			w.wg.Go(func() {
				w.list(ctx, n)
				<-w.slots
			})
		default:
			w.list(ctx, n)
		}
	}
}

// readDir lists a folder, sorted by name.
func readDir(dir, prefix string) ([]node, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer f.close()
	names, err := f.names()
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, len(names))
	// The paths are slices of one string, not an allocation each.
	var paths strings.Builder
	size := 0
	for _, name := range names {
		size += len(prefix) + len(name)
	}
	paths.Grow(size)
	for _, name := range names {
		n, err := f.stat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		start := paths.Len()
		paths.WriteString(prefix)
		paths.WriteString(name)
		n.path = paths.String()[start:]
		nodes = append(nodes, n)
	}
	return nodes, nil
}
