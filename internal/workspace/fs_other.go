//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

const (
	noFollow  = 0
	hasStamps = false
)

func readDir(dir, prefix string) ([]node, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, newNode(prefix+entry.Name(), info))
	}
	return nodes, nil
}

func statRoot(string) (*node, error) { return &node{kind: kindDir}, nil }

func statFile(file *os.File) (node, error) {
	info, err := file.Stat()
	if err != nil {
		return node{}, err
	}
	return newNode("", info), nil
}

func newNode(path string, info fs.FileInfo) node {
	n := node{path: path, stamp: stamp{size: info.Size()}}
	switch {
	case info.Mode().IsRegular():
		n.kind = kindFile
	case info.IsDir():
		n.kind = kindDir
	case info.Mode()&fs.ModeSymlink != 0:
		n.kind = kindLink
	}
	return n
}
