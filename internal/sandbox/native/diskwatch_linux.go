//go:build cgo

package native

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// fastestWriter, in bytes a second, says how soon the free space could be gone.
	fastestWriter            = 8 << 30
	minInterval, maxInterval = 200 * time.Microsecond, 20 * time.Millisecond
	hostFullBelow            = 256 << 10
)

// diskWatch tells whether the scratch space has been full. No counter records
// a refused write, and many programs delete their files when they meet one, so
// the file system is sampled: the more often, the less is free. Its last few
// percent count as full, since no writer gets through those between two samples.
type diskWatch struct {
	scratch *scratch
	root    *os.File
	// cramped is set if it is the host's room, not the limit, that bounds the scratch space.
	cramped        bool
	full, hostFull atomic.Int64
	quit           atomic.Bool
}

func watchDisk(s *scratch, mountpoint string, limit int64) (*diskWatch, error) {
	root, err := os.Open(mountpoint)
	if err != nil {
		return nil, err
	}
	w := &diskWatch{scratch: s, root: root, cramped: s.size < limit}
	go func() {
		for !w.quit.Load() {
			// Go's own timers are no finer than a millisecond.
			pause := unix.NsecToTimespec(int64(min(max(time.Duration(w.sample()/(fastestWriter>>20))*time.Microsecond, minInterval), maxInterval)))
			_ = unix.Nanosleep(&pause, nil)
		}
	}()
	return w, nil
}

// sample returns the bytes that are free.
func (w *diskWatch) sample() int64 {
	st, ok := statfs(w.root)
	if !ok {
		return 0
	}
	free := int64(st.Bavail) * st.Bsize
	// A file system with no table of inodes, as btrfs, reports none.
	full := free < min(max(w.scratch.size/32, 2<<20), 64<<20) || st.Files > 0 && st.Ffree <= min(st.Files/128, 1000)
	room, known := w.scratch.hostRoom()
	switch {
	case full && w.cramped, known && room < hostFullBelow:
		w.hostFull.Add(1)
	case full:
		w.full.Add(1)
	}
	return free
}

// statfs is safe against a concurrent Close.
func statfs(f *os.File) (st unix.Statfs_t, ok bool) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { ok = unix.Fstatfs(int(fd), &st) == nil })
	}
	return st, ok
}

func (w *diskWatch) close() {
	w.quit.Store(true)
	w.root.Close()
}
