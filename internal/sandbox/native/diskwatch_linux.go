//go:build cgo

package native

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	diskSampleEvery = 10 * time.Millisecond
	// A write is refused with a little still free, since ext4 sets blocks aside for its extent trees.
	fullBelow = 256 << 10
)

// diskWatch tells whether the scratch space has been full. No counter records
// a refused write, and many programs delete their files when they meet one, so
// the file system is sampled as well as read at the end of each step.
type diskWatch struct {
	scratch *scratch
	root    *os.File
	// cramped is set if the host had less room than the limit.
	cramped        bool
	full, hostFull atomic.Int64
	quit, done     chan struct{}
}

func watchDisk(s *scratch, mountpoint string, limit int64) (*diskWatch, error) {
	root, err := os.Open(mountpoint)
	if err != nil {
		return nil, err
	}
	w := &diskWatch{scratch: s, root: root, cramped: s.size < limit, quit: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		ticker := time.NewTicker(diskSampleEvery)
		defer ticker.Stop()
		for {
			select {
			case <-w.quit:
				return
			case <-ticker.C:
				w.sample()
			}
		}
	}()
	return w, nil
}

func (w *diskWatch) sample() {
	var st unix.Statfs_t
	if unix.Fstatfs(int(w.root.Fd()), &st) != nil {
		return
	}
	full := int64(st.Bavail)*st.Bsize < fullBelow || st.Ffree == 0
	switch {
	case full && w.cramped, w.scratch.hostRoom() < fullBelow:
		w.hostFull.Add(1)
	case full:
		w.full.Add(1)
	}
}

func (w *diskWatch) close() {
	close(w.quit)
	<-w.done
	// This shuts the file system down without writing back what nobody will read.
	const ext4Shutdown, noFlush = 0x8004587d, 2
	_ = unix.IoctlSetPointerInt(int(w.root.Fd()), ext4Shutdown, noFlush)
	w.root.Close()
}
