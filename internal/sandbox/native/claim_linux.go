//go:build cgo

package native

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	namePrefix = "verify-action-"
	idBytes    = 12
)

// newName names what one sandbox has on the host.
func newName() string {
	id := make([]byte, idBytes)
	_, _ = rand.Read(id)
	return namePrefix + hex.EncodeToString(id)
}

func isOurs(name string) bool {
	digits, ours := strings.CutPrefix(name, namePrefix)
	id, err := hex.DecodeString(digits)
	return ours && err == nil && len(id) == idBytes
}

// claim makes a folder and locks it. The kernel drops the lock when we die, which is how a sweep knows.
func claim(dir string, mode os.FileMode) (*os.File, error) {
	// A sweep may take the folder between our making and locking it.
	for range 1000 {
		if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
		if lock := tryLock(dir); lock != nil {
			return lock, nil
		}
		time.Sleep(time.Millisecond)
	}
	return nil, &os.PathError{Op: "lock", Path: dir, Err: unix.EWOULDBLOCK}
}

func tryLock(dir string) *os.File {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		// The folder may have been removed before we got the lock.
		locked, _ := f.Stat()
		if named, err := os.Lstat(dir); err == nil && os.SameFile(locked, named) {
			return f
		}
	}
	f.Close()
	return nil
}

// sweep calls remove for each folder in parent that has a name of ours and that no live run holds.
func sweep(parent string, remove func(name string) error) error {
	entries, _ := os.ReadDir(parent)
	var errs []error
	for _, entry := range entries {
		if !isOurs(entry.Name()) {
			continue
		}
		if lock := tryLock(filepath.Join(parent, entry.Name())); lock != nil {
			errs = append(errs, remove(entry.Name()))
			lock.Close()
		}
	}
	return errors.Join(errs...)
}
