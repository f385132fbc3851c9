//go:build unix

package receipt

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock locks the folder itself, which leaves no file and ends with the process.
func lock(root *os.Root) (unlock func() error, err error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	// Any other error comes from a file system that cannot lock a folder, such
	// as NFS. A run is still of use there.
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		_ = dir.Close()
		return nil, ErrBusy
	}
	return func() error {
		// Closing is not enough while a child that was just forked shares the descriptor.
		_ = unix.Flock(int(dir.Fd()), unix.LOCK_UN)
		return dir.Close()
	}, nil
}
