package pid1

// The binary is PID 1 in images that have no C library, so every build of it must be static.

// #cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
// #cgo LDFLAGS: -static
import "C"
