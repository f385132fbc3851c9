// Package layers keeps image layers unpacked, each in a folder that overlayfs
// can stack. It runs as root, and so knows nothing of registries or
// credentials: it is given bytes, and the digests that they must have.
package layers

import (
	"fmt"
	"strings"
)

// Layer names one layer of an image.
type Layer struct {
	// Digest is that of the blob as it is sent. It is empty for a layer of a
	// docker archive, which records only DiffID.
	Digest string
	// DiffID is the digest of the uncompressed tar, and the key in the store.
	DiffID    string
	MediaType string
	// Size is the blob's length in bytes.
	Size int64
}

// Kind says what is to blame for an Error.
type Kind string

const (
	// Corrupt means that the bytes do not match their digest or size.
	Corrupt Kind = "corrupt"
	// Invalid means that the bytes are the right ones but are no usable layer.
	Invalid Kind = "invalid"
	// TooLarge means that the layer is past a limit of Options.
	TooLarge Kind = "too-large"
	// DiskFull means that the store's file system has no room left.
	DiskFull Kind = "disk-full"
	// Busy means that Prune found the store in use.
	Busy Kind = "busy"
	// Host means that this machine or the store's folder cannot keep layers.
	Host Kind = "host"
)

// Error is plain data, so that it can cross from one process to another.
type Error struct {
	Kind Kind
	Msg  string
}

func (e *Error) Error() string { return e.Msg }

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Msg: fmt.Sprintf(format, args...)}
}

// The limits on one layer, where Options sets no others.
const (
	DefaultMaxBytes   = 64 << 30
	DefaultMaxEntries = 4_000_000
)

// Options configures a Store.
type Options struct {
	// MapID gives the host's id for each uid and gid of an image. Layers stay on
	// disk as mapped, so one folder must always be opened with the same map.
	MapID func(int) int
	// Rootless is for a store in a user namespace, whose overlays are mounted with userxattr.
	Rootless bool
	// MaxBytes and MaxEntries limit one unpacked layer.
	MaxBytes   int64
	MaxEntries int
}

// Usage counts layers and the disk space that they take.
type Usage struct {
	Layers int
	Bytes  int64
}

const digestPrefix = "sha256:"

// ValidDigest reports whether d is "sha256:" and 64 lower-case hex digits, and
// is therefore safe to make a path of.
func ValidDigest(d string) bool {
	hex, ok := strings.CutPrefix(d, digestPrefix)
	return ok && len(hex) == 64 && strings.Trim(hex, "0123456789abcdef") == ""
}

// Name is a short name for the layer in messages.
func (l Layer) Name() string {
	for _, d := range []string{l.Digest, l.DiffID} {
		if ValidDigest(d) {
			return d[:len(digestPrefix)+12]
		}
	}
	return "(unnamed)"
}

// Validate checks the fields that become paths and bounds.
func (l Layer) Validate() error {
	switch {
	case !ValidDigest(l.DiffID):
		return errorf(Invalid, "a layer's diff id %.80q is not a sha256 digest", l.DiffID)
	case l.Digest != "" && !ValidDigest(l.Digest):
		return errorf(Invalid, "a layer's digest %.80q is not a sha256 digest", l.Digest)
	case l.Size < 0 || l.Size > 1<<50:
		return errorf(Invalid, "layer %s has the impossible size %d", l.Name(), l.Size)
	}
	return nil
}
