// Package native builds sandboxes on this machine's kernel with runc's
// libcontainer. It needs root, so it runs only in the helper process that
// package elevate starts.
//
// Nothing that it makes has a name on the host, cgroups aside: mounts live in
// a namespace of their own, the scratch file is unlinked and its loop device
// clears itself. So the kernel tidies up even after SIGKILL.
package native
