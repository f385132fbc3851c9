package native

// void end_grace(void);
import "C"

// endGrace tells the thread in grace_linux.c that a sandbox is about to join its cgroup.
func endGrace() { C.end_grace() }
