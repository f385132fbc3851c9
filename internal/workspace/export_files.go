package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func (e *export) hide(paths []string) error {
	for _, name := range paths {
		if name = path.Clean(name); !filepath.IsLocal(name) {
			return fmt.Errorf("%q is not a path in the workspace", name)
		}
		for e.hidden[name] = true; name != "."; {
			name = path.Dir(name)
			e.leading[name] = true
		}
	}
	return nil
}

func (e *export) isHidden(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if e.hidden[name] {
			return true
		}
	}
	return e.hidden["."]
}

// addFiles adds the workspace's trees and blobs in every commit. It returns the workspace's tree in the
// first commit, and the paths in that which git should not look at, each followed by NUL.
//
// What is left out gets a replace ref, which keeps the commits' ids and lets git read on.
func (e *export) addFiles(ctx context.Context, roots []oid, prefix string) (head oid, skipped string, err error) {
	trees, err := e.descend(ctx, roots, prefix)
	if err != nil {
		return "", "", err
	}
	shown, withheld, err := e.addTrees(ctx, trees)
	if err != nil {
		return "", "", err
	}
	for i, root := range roots {
		// A root is also the workspace's tree if the project was later moved into its folder.
		if !e.objects[root] {
			e.refs["refs/replace/"+root.String()] = trees[i]
		}
	}
	out, err := e.git.run(ctx, "", "ls-tree", "-r", "-z", "--full-tree", trees[0].String())
	if err != nil {
		return "", "", err
	}
	var skip strings.Builder
	for record := range strings.SplitSeq(string(out), "\x00") {
		header, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(header); len(fields) != 3 {
			continue
		} else if fields[1] != "blob" || e.isHidden(path.Clean("./"+name)) {
			skip.WriteString(name + "\x00")
		} else {
			// A visible file has the same content, as copies of a licence do.
			delete(withheld, parseOID(fields[2]))
		}
	}
	empty := e.algorithm.sum("blob", nil)
	delete(withheld, empty)
	for id := range withheld {
		delete(shown, id)
		e.refs["refs/replace/"+id.String()] = empty
	}
	// A partial clone lacks some.
	if out, err = e.git.run(ctx, idLines(slices.Collect(maps.Keys(shown))), "cat-file", "--batch-check=%(objectname) %(objecttype)"); err != nil {
		return "", "", err
	}
	for line := range strings.Lines(string(out)) {
		if id, ok := strings.CutSuffix(line, " blob\n"); ok {
			e.objects[parseOID(id)] = true
		}
	}
	return trees[0], skip.String(), nil
}

// descend returns the folder at prefix in each tree, or the empty tree where there is none.
func (e *export) descend(ctx context.Context, roots []oid, prefix string) ([]oid, error) {
	trees := slices.Clone(roots)
	for name := range strings.FieldsFuncSeq(prefix, func(r rune) bool { return r == '/' }) {
		err := e.each(ctx, trees, func(i int, o object) {
			trees[i] = cmp.Or(subtree(o.data, name, int(e.algorithm)), e.algorithm.sum("tree", nil))
		})
		if err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// sighting is a tree at a place. It has a path only on the way to a hidden one, so most trees are read just once.
type sighting struct {
	id     oid
	path   string
	hidden bool
}

// addTrees adds these trees and all below them. It returns the blobs at visible paths, and those at hidden ones.
func (e *export) addTrees(ctx context.Context, trees []oid) (shown, withheld map[oid]bool, err error) {
	shown, withheld = map[oid]bool{}, map[oid]bool{}
	seen := map[sighting]bool{}
	var next []sighting
	queue := func(s sighting) {
		if s.hidden || !e.leading[s.path] {
			s.path = ""
		}
		if !seen[s] {
			seen[s], e.objects[s.id], next = true, true, append(next, s)
		}
	}
	for _, id := range trees {
		queue(sighting{id, ".", e.hidden["."]})
	}
	for len(next) > 0 && err == nil {
		level, ids := next, make([]oid, len(next))
		for i, s := range level {
			ids[i] = s.id
		}
		next = nil
		err = e.each(ctx, ids, func(i int, tree object) {
			for data := tree.data; tree.kind == "tree"; data = data[e.algorithm:] {
				var header []byte
				if header, data, _ = bytes.Cut(data, []byte{0}); len(data) < int(e.algorithm) {
					return
				}
				octal, name, _ := strings.Cut(string(header), " ")
				child := sighting{id: oid(data[:e.algorithm]), hidden: level[i].hidden}
				if level[i].path != "" {
					child.path = path.Join(level[i].path, name)
					child.hidden = e.hidden[child.path]
				}
				// As a number, since old trees pad their modes with zeros.
				switch bits, _ := strconv.ParseUint(octal, 8, 32); {
				case bits>>12 == 0o04:
					queue(child)
				case bits>>12 == 0o16: // a submodule's commit
				case child.hidden:
					withheld[child.id] = true
				default:
					shown[child.id] = true
				}
			}
		})
	}
	return shown, withheld, err
}

// each reads objects, a few at a time.
func (e *export) each(ctx context.Context, ids []oid, visit func(i int, o object)) error {
	done := 0
	for chunk := range slices.Chunk(ids, 4096) {
		objects, err := readObjects(ctx, e.git, strings.Fields(idLines(chunk))...)
		if err != nil {
			return err
		}
		if len(objects) != len(chunk) {
			return errors.New("the repository lacks some of its commits' folders; clone it with no filter, or with blob:none")
		}
		for _, o := range objects {
			visit(done, o)
			done++
		}
	}
	return nil
}

func idLines(ids []oid) string {
	var b strings.Builder
	for _, id := range ids {
		b.WriteString(id.String() + "\n")
	}
	return b.String()
}
