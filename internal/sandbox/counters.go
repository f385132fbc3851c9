package sandbox

import (
	"strconv"
	"strings"
)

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

// CgroupCounters reads a cgroup of version 2, if unified, or 1. read returns a
// file of a controller, or nil; a counter that the kernel lacks reads as zero.
func CgroupCounters(unified bool, read func(controller, file string) []byte) Counters {
	number := func(controller, file, key string) int64 {
		for line := range strings.Lines(string(read(controller, file))) {
			if rest, ok := strings.CutPrefix(line, key); ok {
				if n, err := strconv.ParseInt(strings.TrimSpace(rest), 10, 64); err == nil {
					return n
				}
			}
		}
		return 0
	}
	c := Counters{ForksRefused: number("pids", "pids.events", "max ")}
	if unified {
		c.OOMKills = number("memory", "memory.events", "oom_kill ")
		c.PeakMemoryBytes = number("memory", "memory.peak", "")
		c.CPUNanos = number("cpu", "cpu.stat", "usage_usec ") * 1000
	} else {
		c.OOMKills = number("memory", "memory.oom_control", "oom_kill ")
		c.PeakMemoryBytes = number("memory", "memory.max_usage_in_bytes", "")
		c.CPUNanos = number("cpuacct", "cpuacct.usage", "")
	}
	return c
}
