//go:build !unix

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

const (
	noFollow  = 0
	hasStamps = false
)

type folder string

func openFolder(dir string) (folder, error) { return folder(dir), nil }

func (f folder) close() {}

func (f folder) names() (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (f folder) stat(name string) (node, error) {
	info, err := os.Lstat(filepath.Join(string(f), name))
	if err != nil {
		return node{}, err
	}
	return newNode(info), nil
}

func statRoot(string) (*node, error) { return &node{kind: kindDir}, nil }

func statFile(file *os.File) (node, error) {
	info, err := file.Stat()
	if err != nil {
		return node{}, err
	}
	return newNode(info), nil
}

func newNode(info fs.FileInfo) node {
	n := node{stamp: stamp{size: info.Size()}}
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
