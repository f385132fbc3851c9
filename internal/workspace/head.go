package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

// headObjects is readObjects for HEAD and then trees in it. Objects never change and are
// checked against their ids, so git's last answer holds for as long as HEAD has not moved.
func headObjects(ctx context.Context, g git, kept store, names []string) ([]object, error) {
	question := strings.Join(names, "\n") + "\n"
	// Git refuses a repository whose settings are broken.
	settings, _ := readSmall(filepath.Join(g.commonDir, "config"), 0)
	key := g.dir + "\x00" + question + "\x00" + string(settings)
	if objects, _ := parseObjects(kept.read(key)); len(objects) == len(names) && objects[0].id == g.plainHead() {
		return objects, nil
	}
	out, err := g.run(ctx, question, "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	objects, err := parseObjects(out)
	if len(objects) == len(names) && objects[0].id == g.plainHead() {
		kept.write(key, out)
	}
	return objects, err
}

// plainHead returns HEAD if it is detached, or a branch that is kept in a file or packed. Anything else is for git to read.
func (r *repo) plainHead() oid {
	head, _ := readSmall(filepath.Join(r.gitDir, "HEAD"), noFollow)
	branch, ok := strings.CutPrefix(strings.TrimSuffix(string(head), "\n"), "ref: ")
	if !ok {
		return parseOID(branch)
	}
	if !strings.HasPrefix(branch, "refs/heads/") || !fs.ValidPath(branch) {
		return ""
	}
	id, err := readSmall(filepath.Join(r.commonDir, branch), noFollow)
	if !errors.Is(err, fs.ErrNotExist) {
		return parseOID(strings.TrimSuffix(string(id), "\n"))
	}
	packed, _ := readSmall(filepath.Join(r.commonDir, "packed-refs"), 0)
	before, _, found := strings.Cut(string(packed), " "+branch+"\n")
	if !found {
		return ""
	}
	return parseOID(before[strings.LastIndexByte(before, '\n')+1:])
}
