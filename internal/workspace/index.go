package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const maxIndexPath = 32 << 10

// indexNode is a path in git's index. It says what is tracked, and how; that
// a file on disk has the content it names is never taken on its word.
type indexNode struct {
	// mode is empty for a folder.
	mode mode
	id   oid
	// skipped is the skip-worktree bit.
	skipped  bool
	children map[string]*indexNode
}

func (n *indexNode) empty() bool { return n == nil || len(n.children) == 0 }

func (n *indexNode) child(name string) *indexNode {
	if n == nil {
		return nil
	}
	return n.children[name]
}

func (n *indexNode) add(name string) *indexNode {
	c := n.children[name]
	if c == nil {
		if n.children == nil {
			n.children = map[string]*indexNode{}
		}
		c = &indexNode{}
		n.children[name] = c
	}
	return c
}

// readIndex asks git, which knows every variant of the index: split, sparse, and those to come.
func readIndex(ctx context.Context, g git) (*indexNode, error) {
	out, err := g.listFiles(ctx, "-t", "--stage")
	if err != nil {
		return nil, err
	}
	return parseIndex(string(out))
}

// listFiles runs ls-files. Git renews the time of a split index's shared part
// whenever it reads it, so it is given a copy of such an index.
func (g git) listFiles(ctx context.Context, args ...string) ([]byte, error) {
	var shared []string
	entries, _ := os.ReadDir(g.gitDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			shared = append(shared, entry.Name())
		}
	}
	if len(shared) > 0 {
		temp, err := os.MkdirTemp("", "verify-action-index-")
		if err != nil {
			return nil, withoutPath(err)
		}
		defer os.RemoveAll(temp)
		if err := g.copyIndex(temp, shared); err != nil {
			return nil, withoutPath(err)
		}
		g.repo = &repo{top: g.top, gitDir: temp, commonDir: g.commonDir}
	}
	return g.run(ctx, "", append([]string{"ls-files", "-z"}, args...)...)
}

// copyIndex makes dir the git folder of a linked work tree with this index.
func (r *repo) copyIndex(dir string, shared []string) error {
	for _, name := range append(shared, "HEAD", "index") {
		data, err := readRegular(filepath.Join(r.gitDir, name), 0, maxGitOutput)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "commondir"), []byte(r.commonDir), 0o600)
}

// parseIndex reads records of the form "H 100644 <id> 0\t<path>\x00".
func parseIndex(list string) (*indexNode, error) {
	root := &indexNode{}
	dir, dirPath := root, ""
	for list != "" {
		var record string
		record, list, _ = strings.Cut(list, "\x00")
		head, path, _ := strings.Cut(record, "\t")
		tag, head, _ := strings.Cut(head, " ")
		fileMode, head, _ := strings.Cut(head, " ")
		hexID, stage, _ := strings.Cut(head, " ")
		id := parseOID(hexID)
		if id == "" || path == "" || len(path) > maxIndexPath {
			return nil, errors.New("its index is damaged")
		}
		slash := strings.LastIndexByte(path, '/')
		if parent := path[:slash+1]; parent != dirPath {
			dir, dirPath = root, parent
			for name := range strings.FieldsFuncSeq(parent, func(r rune) bool { return r == '/' }) {
				dir = dir.add(name)
			}
		}
		// Of the sides of a conflict, git goes by ours.
		if n := dir.add(path[slash+1:]); n.mode == "" || stage == "2" {
			n.mode, n.id, n.skipped = mode(fileMode), id, tag == "S"
		}
	}
	return root, nil
}
