//go:build cgo

package native

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// removeTree removes what a dead sandbox wrote. os.RemoveAll holds a descriptor
// for each level, and a step can nest more folders than we may have descriptors.
// So each folder that is not empty is moved to the top, and emptied in its turn.
func removeTree(top string) error {
	for pending := []string{top}; len(pending) > 0; {
		dir := pending[len(pending)-1]
		moved, err := emptyInto(dir, top)
		if err != nil {
			return err
		}
		if pending = append(pending[:len(pending)-1], moved...); dir != top {
			if err := unix.Rmdir(dir); err != nil {
				return &os.PathError{Op: "remove", Path: dir, Err: err}
			}
		}
	}
	return os.Remove(top)
}

// emptyInto removes the files of dir, and returns its folders, which are in top by then.
func emptyInto(dir, top string) (folders []string, err error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for {
		names, err := f.Readdirnames(4096)
		if errors.Is(err, io.EOF) {
			return folders, nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range names {
			path := filepath.Join(dir, name)
			if err = unix.Unlink(path); errors.Is(err, unix.EISDIR) && dir == top {
				folders, err = append(folders, path), nil
			} else if errors.Is(err, unix.EISDIR) {
				folders = append(folders, filepath.Join(top, rand.Text()))
				err = unix.Rename(path, folders[len(folders)-1])
			}
			if err != nil {
				return nil, &os.PathError{Op: "remove", Path: path, Err: err}
			}
		}
	}
}
