// Package reexec takes over when libcontainer runs this binary again, to set a container
// up from the inside. It imports nothing else, so that fewer packages are initialised first.
package reexec
