package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// history is what a repository says about one folder of its work tree.
type history struct {
	// git has no repository where the folder is in none.
	git git
	// above leads from the top of the work tree to the folder.
	above []string
	// commit is HEAD, and tree the folder in it. Both were checked against their ids.
	commit, tree oid
	index        *indexNode
	// config is read on demand; a clean checkout does not need it.
	config func() config
}

func noHistory(dir string) *history {
	return &history{git: git{dir: dir}, index: &indexNode{}, config: func() config { return nil }}
}

// loadHistory reads r for a folder of the workspace. A repository that cannot
// be read counts as none, which makes the source dirty.
func (sc *scanner) loadHistory(ctx context.Context, r *repo, folder string) *history {
	dir := filepath.Join(sc.dir, folder)
	if r == nil {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && folder == "" {
			sc.warn("the workspace's .git is not a repository, so its commit is unknown")
		}
		return noHistory(dir)
	}
	h := &history{git: git{repo: r, program: sc.git, dir: dir}}
	if rel, _ := within(r.top, dir); rel != "" {
		h.above = strings.Split(rel, "/")
	}
	err := h.git.usable()
	if err == nil {
		var wg sync.WaitGroup
		var headErr error
		wg.Go(func() { headErr = h.readHead(ctx, sc.store) })
		h.index, err = readIndex(ctx, h.git)
		wg.Wait()
		err = cmp.Or(err, headErr)
	}
	if err != nil {
		sc.warn("cannot read the repository at %q, so its commit is unknown: %v", cmp.Or(folder, "."), err)
		return noHistory(dir)
	}
	h.config = sync.OnceValue(func() config {
		out, err := h.git.run(ctx, "", "config", "--list", "-z")
		if err != nil {
			sc.warn("cannot read git's settings: %v", err)
		}
		return parseConfig(string(out))
	})
	return h
}

func (h *history) readHead(ctx context.Context, kept store) error {
	names := []string{"HEAD"}
	for i := range h.above {
		names = append(names, "HEAD:"+strings.Join(h.above[:i], "/"))
	}
	objects, err := headObjects(ctx, h.git, kept, names)
	if err != nil || len(objects) == 0 {
		return err
	}
	line, _, _ := bytes.Cut(objects[0].data, []byte{'\n'})
	hexID, ok := strings.CutPrefix(string(line), "tree ")
	tree := parseOID(hexID)
	if objects[0].kind != "commit" || !ok || tree == "" {
		return errors.New("HEAD is not a commit")
	}
	h.commit = objects[0].id
	for i, name := range h.above {
		if i+1 >= len(objects) || objects[i+1].id != tree || objects[i+1].kind != "tree" {
			return nil
		}
		tree = subtree(objects[i+1].data, name, len(tree))
	}
	h.tree = tree
	return nil
}

func (h *history) algorithm() algorithm {
	if h.commit != "" {
		return algorithm(len(h.commit))
	}
	if h.config()["extensions.objectformat"] == "sha256" {
		return sha256IDs
	}
	return sha1IDs
}

type object struct {
	id   oid
	kind string
	data []byte
}

// readObjects returns objects in the order of their names, up to the first that is missing.
func readObjects(ctx context.Context, g git, names ...string) ([]object, error) {
	out, err := g.run(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	return parseObjects(out)
}

// parseObjects hashes each object, because git hands out whatever is stored under an id.
func parseObjects(out []byte) ([]object, error) {
	var objects []object
	for {
		header, rest, _ := bytes.Cut(out, []byte{'\n'})
		fields := strings.Fields(string(header))
		if len(fields) != 3 {
			return objects, nil
		}
		id := parseOID(fields[0])
		size, err := strconv.ParseUint(fields[2], 10, 31)
		if id == "" || err != nil || int(size) >= len(rest) {
			return objects, nil //nolint:nilerr // The line says that the object is missing.
		}
		o := object{id: id, kind: fields[1], data: rest[:size]}
		if algorithm(len(id)).sum(o.kind, o.data) != id {
			return nil, errors.New("object " + id.String() + " does not match its id")
		}
		objects, out = append(objects, o), rest[size+1:]
	}
}

// subtree finds a folder in a tree object.
func subtree(tree []byte, name string, idSize int) oid {
	for {
		header, rest, ok := bytes.Cut(tree, []byte{0})
		if !ok || len(rest) < idSize {
			return ""
		}
		if string(header) == string(modeTree)+" "+name {
			return oid(rest[:idSize])
		}
		tree = rest[idSize:]
	}
}

// parseOID returns an empty id for anything but a full one.
func parseOID(s string) oid {
	id, err := hex.DecodeString(s)
	if size := algorithm(len(id)); err != nil || size != sha1IDs && size != sha256IDs {
		return ""
	}
	return oid(id)
}

// config holds git's settings by their names in lower case.
type config map[string]string

func parseConfig(list string) config {
	c := config{}
	for item := range strings.SplitSeq(list, "\x00") {
		key, value, ok := strings.Cut(item, "\n")
		if !ok {
			value = "true"
		}
		c[key] = value
	}
	return c
}

// enabled takes any word but a negative for yes, as core.autocrlf=input needs.
func (c config) enabled(key string, unset bool) bool {
	value, ok := c[key]
	if !ok {
		return unset
	}
	switch strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// userFile reads the file that a setting names, or else git's default for it.
func (h *history) userFile(key, fallback string) []byte {
	if h.git.repo == nil {
		return nil
	}
	home, _ := os.UserHomeDir()
	name, set := h.config()[key]
	if !set {
		name = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", fallback)
	} else if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(h.git.top, name)
	}
	data, _ := readSmall(name, 0)
	return data
}

// infoFile reads a file in .git/info.
func (h *history) infoFile(name string) []byte {
	if h.git.repo == nil {
		return nil
	}
	dir := h.git.commonDir
	if name == "sparse-checkout" {
		dir = h.git.gitDir
	}
	data, _ := readSmall(filepath.Join(dir, "info", name), 0)
	return data
}
