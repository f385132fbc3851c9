//go:build !linux

package layers

import (
	"context"
	"io"
	"runtime"
)

// Store cannot be opened outside Linux. It is declared so that callers build.
type Store struct{}

var errNeedsLinux = &Error{Kind: Host, Msg: "image layers can only be unpacked on Linux, not on " + runtime.GOOS}

// Open fails outside Linux.
func Open(string, Options) (*Store, error) { return nil, errNeedsLinux }

// Missing fails outside Linux.
func (*Store) Missing(context.Context, []Layer) ([]Layer, error) { return nil, errNeedsLinux }

// Unpack fails outside Linux.
func (*Store) Unpack(context.Context, Layer, io.Reader) error { return errNeedsLinux }

// Path is empty outside Linux.
func (*Store) Path(string) string { return "" }

// Stack is empty outside Linux.
func (*Store) Stack([]Layer) []string { return nil }

// Hold fails outside Linux.
func (*Store) Hold() (func(), error) { return nil, errNeedsLinux }

// Usage fails outside Linux.
func (*Store) Usage() (Usage, error) { return Usage{}, errNeedsLinux }

// Prune fails outside Linux.
func (*Store) Prune([]string) (Usage, error) { return Usage{}, errNeedsLinux }
