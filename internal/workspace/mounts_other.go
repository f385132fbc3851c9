//go:build !linux

package workspace

// mountPoints matters only where there is an overlay.
func mountPoints(string) []string { return nil }
