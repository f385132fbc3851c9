//go:build cgo

package native

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/runc/libcontainer"
	"github.com/opencontainers/runc/libcontainer/exeseal"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // enters the namespaces before the Go runtime starts
	"github.com/sirupsen/logrus"

	"github.com/org/verify-action/internal/oci/layers"
	"github.com/org/verify-action/internal/sandbox"
)

// libcontainer runs this binary again to set a container up from the inside.
// Its environment, not its argument `init`, is what tells that run from a user's.
func init() {
	if os.Getenv("_LIBCONTAINER_INITPIPE") != "" {
		libcontainer.Init()
	}
}

// Host builds sandboxes from the layers in one cache.
type Host struct {
	*layers.Store
	// stage is an empty folder, over which each sandbox mounts a tmpfs that only it sees.
	stage string
}

// Open prepares to build sandboxes. dir holds the unpacked layers.
func Open(dir string) (*Host, error) {
	logrus.SetLevel(logrus.ErrorLevel)
	syscall.Umask(0o022)
	// The library keeps the first handle that it opens on the cgroup root, which must not be in a sandbox's short-lived mount namespace.
	_, _ = cgroups.ReadFile(hierarchy("pids"), "cgroup.procs")
	store, err := layers.Open(filepath.Join(dir, "libcontainer"), layers.Options{MapID: hostID})
	if err != nil {
		return nil, err
	}
	return &Host{Store: store, stage: filepath.Join(dir, "libcontainer")}, nil
}

// Preflight says what keeps this machine from building any sandbox, before an image is fetched for one.
func Preflight() error { return onDisposableThread(isolateMounts) }

// isolateMounts moves the calling thread to a mount namespace of its own.
func isolateMounts() error {
	err := syscall.Unshare(syscall.CLONE_NEWNS)
	if err == nil {
		err = syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	}
	if err != nil {
		return sandbox.Lacking("create a mount namespace", err, privilegeFix)
	}
	return nil
}

// MakeExecutableByAll runs this process again from a sealed copy of its binary
// if others may not execute the file, as after a build under umask 077: the
// sandbox's uid has to, since the same binary is its first process.
func MakeExecutableByAll() error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer self.Close()
	info, err := self.Stat()
	if err != nil || info.Mode()&0o001 != 0 {
		return err
	}
	clone, err := exeseal.CloneBinary(self, info.Size(), "verify-action", os.TempDir())
	if err != nil {
		return sandbox.Lacking("copy this binary", err, "make it executable by all with chmod a+x")
	}
	defer clone.Close()
	return syscall.Exec(fdPath(clone), os.Args, os.Environ())
}

// onDisposableThread runs f on a thread that ends with it, so that f may change the thread's namespaces.
func onDisposableThread(f func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if syscall.Gettid() == syscall.Getpid() {
			// The main thread never ends. While we hold it, the next goroutine gets another.
			defer runtime.UnlockOSThread()
			done <- onDisposableThread(f)
			return
		}
		done <- f()
	}()
	return <-done
}
