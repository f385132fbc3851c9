package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// ContentDigest covers the very bytes and modes of all that is not hidden, ignored files too.
// Tree will not do for that: its ids may be SHA-1, and are of files as git would convert them.
func (s *Snapshot) ContentDigest(ctx context.Context, hidden []string) (string, error) {
	skip := map[string]bool{}
	for _, name := range hidden {
		skip[name] = true
	}
	visible := []*node{s.root}
	for i := 0; i < len(visible); i++ {
		for j := range visible[i].children {
			if n := &visible[i].children[j]; !skip[n.path] && n.kind != kindOther {
				visible = append(visible, n)
			}
		}
	}
	// Checks that see other files would drop each other's records from one cache.
	cache := loadCache(s.store, fmt.Sprintf("%s\x00content\x00%q", s.Dir, hidden), s.started)
	h, contents := hasher{s.Dir, sha256IDs, cache}, make([]string, len(visible))
	err := inParallel(ctx, len(visible), func(ctx context.Context, i int) (err error) {
		switch n := visible[i]; n.kind {
		case kindFile:
			var d digest
			d, err = h.digest(ctx, n, formRaw)
			contents[i] = string(d.id)
		case kindLink:
			contents[i], err = os.Readlink(filepath.Join(s.Dir, n.path))
		default:
			err = n.err
		}
		if err != nil {
			return unreadable(visible[i].path, err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	cache.save()
	sum := sha256.New()
	for i, n := range visible {
		fmt.Fprintf(sum, "%d %o %s\x00%s\x00", n.kind, n.permissions, n.path, contents[i])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
