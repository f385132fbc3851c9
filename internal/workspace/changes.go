package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ChangeKind says what became of a path.
type ChangeKind string

// The kinds of change. A rename is a deletion and an addition.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Change is a file, a link or a submodule that differs. Path is a slash path from the workspace.
type Change struct {
	Path string
	Kind ChangeKind
}

// maxListed bounds the paths in a commit: a few small trees that name each other can spell billions.
const maxListed = 2_000_000

// version is what a path holds.
type version struct {
	mode  mode
	id    oid
	dirty bool
}

func (m mode) perm() fs.FileMode {
	if m == modeExecutable {
		return 0o755
	}
	return 0o644
}

// listing has the files, links and submodules of a tree, by their paths.
type listing map[string]version

func (l listing) add(prefix string, entries []entry) {
	for _, e := range entries {
		if e.mode == modeTree {
			l.add(prefix+e.name+"/", e.children)
		} else {
			l[prefix+e.name] = version{e.mode, e.id, e.dirty}
		}
	}
}

func (l listing) changesTo(now listing) []Change {
	var changes []Change
	for name, v := range now {
		if old, ok := l[name]; !ok {
			changes = append(changes, Change{name, Added})
		} else if old != v {
			changes = append(changes, Change{name, Modified})
		}
	}
	for name := range l {
		if _, ok := now[name]; !ok {
			changes = append(changes, Change{name, Deleted})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// Changes lists, sorted, how the files of now differ from a commit's. Private paths never do.
func (r *Revisions) Changes(ctx context.Context, commit string, now *Snapshot) ([]Change, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, err := r.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	current := listing{}
	current.add("", now.entries)
	return slices.DeleteFunc(old.changesTo(current), func(c Change) bool { return now.hides(c.Path) }), nil
}

func (s *Snapshot) hides(name string) bool {
	n := s.root
	for part := range strings.SplitSeq(name, "/") {
		if n = n.child(part); n == nil || n.hidden {
			return n != nil
		}
	}
	return false
}

// list returns the workspace's folder in a commit, which is empty if the commit has none.
func (r *Revisions) list(ctx context.Context, commit string) (listing, error) {
	id := parseOID(commit)
	if l, ok := r.listings[id]; ok {
		return l, nil
	}
	if id == "" {
		return nil, fmt.Errorf("%q is not the full id of a commit", commit)
	}
	l, err := r.readListing(ctx, id)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("cannot read the commit %s: %w", commit, err))
	}
	r.listings[id] = l
	return l, nil
}

// readListing reads each tree itself, so that all are checked against their ids.
func (r *Revisions) readListing(ctx context.Context, commit oid) (listing, error) {
	if _, err := r.named(ctx, commit.String()); err != nil {
		return nil, err
	}
	objects, err := readObjects(ctx, r.store, commit.String())
	if err != nil || len(objects) != 1 || objects[0].kind != "commit" {
		return nil, cmp.Or(err, errors.New("it is not a commit"))
	}
	line, _, _ := strings.Cut(string(objects[0].data), "\n")
	root := parseOID(strings.TrimPrefix(line, "tree "))
	for name := range strings.FieldsFuncSeq(r.prefix, func(c rune) bool { return c == '/' }) {
		err := r.each(ctx, []oid{root}, func(_ int, o object) error {
			root = subtree(o.data, name, len(commit))
			return nil
		})
		if err != nil || root == "" {
			return listing{}, err
		}
	}
	l, count := listing{}, 0
	for ids, prefixes := []oid{root}, []string{""}; len(ids) > 0; {
		level, above := ids, prefixes
		ids, prefixes = nil, nil
		err := r.each(ctx, level, func(i int, tree object) error {
			entries, err := parseTree(tree)
			if count += len(entries); count > maxListed || len(above[i]) > 4096 {
				return fmt.Errorf("it has over %d paths, or one of over 4096 bytes; name a smaller folder as the workspace", maxListed)
			}
			for _, e := range entries {
				if e.mode == modeTree {
					ids, prefixes = append(ids, e.id), append(prefixes, above[i]+e.name+"/")
				} else {
					l[above[i]+e.name] = version{mode: e.mode, id: e.id}
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

var errBadTree = errors.New("one of its folders is malformed, or holds a name such as .git; `git fsck` should say which")

func parseTree(tree object) ([]entry, error) {
	if tree.kind != "tree" {
		return nil, errBadTree
	}
	var entries []entry
	for data, size := tree.data, len(tree.id); len(data) > 0; data = data[size:] {
		var header []byte
		header, data, _ = bytes.Cut(data, []byte{0})
		octal, name, _ := strings.Cut(string(header), " ")
		// As a number, since old trees pad their modes or keep the group's bits.
		bits, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(data) < size || strings.Contains(name, "/") || !plainPath(name) {
			return nil, errBadTree
		}
		e := entry{name: name, id: oid(data[:size]), mode: modeFile}
		switch {
		case bits>>12 == 0o04:
			e.mode = modeTree
		case bits>>12 == 0o12:
			e.mode = modeLink
		case bits>>12 == 0o16:
			e.mode = modeSubmodule
		case bits&0o100 != 0:
			e.mode = modeExecutable
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Export writes files and folders of a commit at the same paths below dir, as they are stored: with no
// conversion, and a submodule as a mere folder. It returns the paths that the commit does not have.
func (r *Revisions) Export(ctx context.Context, commit string, paths []string, dir string) (missing []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted, err := pathSet(paths)
	if err != nil {
		return nil, err
	}
	l, err := r.list(ctx, commit)
	if err != nil {
		return nil, err
	}
	to, err := openTarget(dir)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	var names []string
	var ids []oid
	found := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		chosen := wanted["."]
		found["."] = true
		for above := name; above != "."; above = path.Dir(above) {
			if wanted[above] {
				chosen, found[above] = true, true
			}
		}
		if chosen && l[name].mode != modeSubmodule {
			names, ids = append(names, name), append(ids, l[name].id)
		} else if chosen {
			if err := to.folder(name); err != nil {
				return nil, cannotCopy(name, err)
			}
		}
	}
	err = r.each(ctx, ids, func(i int, blob object) error {
		name := names[i]
		if l[name].mode == modeLink {
			return cannotCopy(name, to.link(name, string(blob.data)))
		}
		return cannotCopy(name, to.file(name, l[name].mode.perm(), bytes.NewReader(blob.data)))
	})
	if err != nil {
		return nil, fmt.Errorf("cannot take files from the commit %s: %w", commit, err)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return found[path.Clean(p)] }), nil
}
