// Package sandbox runs commands under limits and tells what happened. It knows
// nothing of verdicts or GitHub. This package says what a sandbox is and drives
// one; the packages below it build one.
package sandbox

import (
	"context"
	"io"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/oci/layers"
)

// What every sandbox looks like from the inside.
const (
	// UID is both the uid and the gid of every process.
	UID       = 10001
	User      = "verify"
	Hostname  = "sandbox"
	Home      = "/home/verify"
	Workspace = "/workspace"
	Reports   = "/verify/reports"
)

// Backend is one way to build sandboxes.
type Backend interface {
	Name() string
	// Load makes a resolved image ready for Start.
	Load(ctx context.Context, store *oci.Store, image *oci.Image, progress oci.Progress) error
	// Start builds a sandbox in which only the first process runs.
	Start(ctx context.Context, spec Spec) (Box, error)
	Close() error
}

// Box is one sandbox.
type Box interface {
	// Init is the stdin and stdout of the first process; see package pid1.
	Init() io.ReadWriter
	// Built says what was really put in place.
	Built() Built
	// Counters reads the kernel's counters.
	Counters() (Counters, error)
	// Kill returns when every process is dead. It may be called more than
	// once, and while Init is being read.
	Kill() error
	// Collect hands over files of the workspace view. It is refused before Kill.
	Collect(req Collection, visit Visitor) (Collected, error)
	// Close removes all that is left of the sandbox.
	Close() error
}

// Spec describes a sandbox.
type Spec struct {
	// Layers are those of an image that was loaded, lowest first.
	Layers    []layers.Layer
	Workspace View
	Limits    Limits
}

// View is the disposable view of a checkout. Its lists hold slash-separated paths relative to Dir.
type View struct {
	Dir string
	// Hidden paths do not exist in the view.
	Hidden []string
	// Foreign paths have another owner than Dir, and are the sandbox's all the same.
	Foreign []string
}

// Limits are in bytes where they are sizes. Zero means none.
type Limits struct {
	Memory, Disk, Shm int64
	CPUs              float64
	Pids              int64
}

// Built is what a backend put in place, which is all that a receipt may claim.
type Built struct {
	Walls     []Wall
	Limits    Limits
	OpenFiles int64
}

// Counters only grow while a sandbox lives.
type Counters struct {
	PeakMemoryBytes, CPUNanos int64
	// OOMKills counts processes killed for want of memory.
	OOMKills int64
	// ForksRefused counts processes and threads refused by the pids limit.
	ForksRefused int64
	// DiskFull counts the times that the scratch space was seen full at its limit.
	DiskFull int64
	// HostDiskFull counts the times that it was the host that had no room.
	HostDiskFull int64
}
