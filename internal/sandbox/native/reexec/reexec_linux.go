//go:build cgo

package reexec

import (
	"os"

	"github.com/opencontainers/runc/libcontainer"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // enters the namespaces before the Go runtime starts
)

// The environment, not the argument `init`, is what tells libcontainer's run from a user's.
func init() {
	if os.Getenv("_LIBCONTAINER_INITPIPE") == "" {
		return
	}
	// The root is mounted while we start, and a byte on stderr says that it is there.
	if n, _ := os.Stderr.Read(make([]byte, 1)); n != 1 {
		os.Exit(1)
	}
	libcontainer.Init()
}
