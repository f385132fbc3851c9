package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

var errChanged = errors.New("it changed while it was being read; stop what writes to it, or have git ignore it")

// blobID is the id that `git add` gives a file. No filter is run for it: the
// two conversions that honest checkouts need are done here.
func (b *builder) blobID(ctx context.Context, e *entry) (oid, error) {
	if e.node.kind == kindLink {
		target, err := os.Readlink(filepath.Join(b.dir, e.node.path))
		return b.algorithm.sum("blob", []byte(filepath.ToSlash(target))), err
	}
	raw, err := b.digest(ctx, e.node, formRaw)
	// A file that was committed with these very bytes is clean, whatever rules came later.
	if err != nil || raw.id == e.tracked.id || e.node.stamp.size == 0 {
		return raw.id, err
	}
	attrs, config := e.scope.attributes(e.name), b.config()
	filter := attrs["filter"]
	filtered := config["filter."+filter+".clean"] != "" || config["filter."+filter+".process"] != ""
	switch {
	case filter == "lfs":
		pointer, err := b.digest(ctx, e.node, formLFS)
		if err != nil || filtered || pointer.id == e.tracked.id {
			return pointer.id, err
		}
	case e.tracked.id == "":
	case filtered:
		b.warn("git's filter %q is not run, so files that it changes count as modified", filter)
	case attrs["ident"] == attrSet || attrs["working-tree-encoding"] != "" && attrs["working-tree-encoding"] != attrUnset:
		b.warn("the attributes ident and working-tree-encoding are not applied, so files that they change count as modified")
	}
	rule := attrs.eolRule(config)
	if !raw.hasCR || rule == eolNever {
		return raw.id, nil
	}
	lf, err := b.digest(ctx, e.node, formLF)
	if err != nil || rule == eolAlways {
		return lf.id, err
	}
	if lf.binary || lf.id != e.tracked.id && b.committedWithCRLF(ctx, e.tracked.id) {
		return raw.id, nil
	}
	return lf.id, nil
}

// committedWithCRLF finds the files whose line endings text=auto leaves alone.
func (b *builder) committedWithCRLF(ctx context.Context, id oid) bool {
	if id == "" {
		return false
	}
	objects, err := readObjects(ctx, b.history.git, id.String())
	if err != nil || len(objects) == 0 {
		return false
	}
	var stats textStats
	stats.add(objects[0].data)
	return stats.crlf > 0 && !stats.binary()
}

// hasher hashes the files of the workspace in dir.
type hasher struct {
	dir       string
	algorithm algorithm
	cache     *statCache
}

func (b *builder) digest(ctx context.Context, n *node, f form) (digest, error) {
	return hasher{b.dir, b.algorithm, b.cache}.digest(ctx, n, f)
}

// digest hashes one form of a file, unless the cache has it.
func (h hasher) digest(ctx context.Context, n *node, f form) (digest, error) {
	key := cacheKey{stamp: n.stamp, algorithm: h.algorithm, form: f}
	if d, ok := h.cache.get(key); ok {
		return d, nil
	}
	// A FIFO may have taken the file's place since the walk.
	file, err := os.OpenFile(filepath.Join(h.dir, n.path), os.O_RDONLY|syscall.O_NONBLOCK|noFollow, 0)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	d, err := f.digest(h.algorithm, content{ctx: ctx, file: file, size: n.stamp.size})
	now, statErr := statFile(file)
	switch {
	case statErr != nil:
		return digest{}, statErr
	case now.kind != kindFile || now.stamp.size != n.stamp.size || now.stamp.mtime != n.stamp.mtime:
		return digest{}, errChanged
	case err == nil && now.stamp == n.stamp:
		h.cache.put(key, d)
	}
	return d, err
}
