//go:build cgo

package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/cgroups"
	_ "github.com/opencontainers/cgroups/devices" // lets libcontainer apply its device rules
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/sandbox"
)

const (
	cgroupRoot   = "/sys/fs/cgroup"
	cgroupPrefix = "verify-action-"
	cgroupFix    = "this needs a writable /sys/fs/cgroup with the memory, cpu and pids controllers; in a container pass --privileged"
	cpuPeriod    = 100_000
	// setupPids is what libcontainer's own threads may need before the first process replaces them.
	setupPids = 64
)

// cgroup is one sandbox's control group, on either version.
type cgroup struct {
	path   string
	limits sandbox.Limits
	// claim is a lock on the group's folder. The kernel drops it when we die, which is how Sweep knows.
	claim *os.File
}

// hierarchy is where a controller's groups are.
func hierarchy(controller string) string {
	if cgroups.IsCgroup2UnifiedMode() {
		return cgroupRoot
	}
	return filepath.Join(cgroupRoot, controller)
}

func (g *cgroup) dir(controller string) string { return filepath.Join(hierarchy(controller), g.path) }

func newCgroup(id string, limits sandbox.Limits) (*cgroup, error) {
	g := &cgroup{path: "/" + cgroupPrefix + id, limits: limits}
	vacateNamespaceRoot()
	// A sweep may take the folder between our making and locking it.
	for range 100 {
		if err := os.Mkdir(g.dir("pids"), 0o755); err != nil && !errors.Is(err, os.ErrExist) {
			return nil, sandbox.Lacking("create a cgroup", errors.Unwrap(err), cgroupFix)
		}
		if g.lock() {
			return g, nil
		}
		time.Sleep(time.Millisecond)
	}
	return nil, errors.New("could not lock the new cgroup")
}

func (g *cgroup) lock() bool {
	f, err := os.Open(g.dir("pids"))
	if err != nil {
		return false
	}
	// The second test fails if the folder was removed before we got the lock.
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil || unix.Faccessat(int(f.Fd()), "cgroup.procs", unix.F_OK, 0) != nil {
		f.Close()
		return false
	}
	g.claim = f
	return true
}

// vacateNamespaceRoot lets us run in a container of our own. On v2 a group with
// processes cannot pass controllers on, and there the root holds ours.
func vacateNamespaceRoot() {
	// The machine's true root has no type, and is exempt.
	if _, err := os.Stat(filepath.Join(cgroupRoot, "cgroup.type")); err != nil {
		return
	}
	pids, _ := cgroups.GetPids(cgroupRoot)
	leaf := filepath.Join(cgroupRoot, "init")
	for _, pid := range pids {
		if os.MkdirAll(leaf, 0o755) == nil {
			_ = cgroups.WriteCgroupProc(leaf, pid)
		}
	}
}

func (g *cgroup) resources() *specs.LinuxResources {
	r := &specs.LinuxResources{
		Devices: []specs.LinuxDeviceCgroup{{Allow: false, Access: "rwm"}},
		Memory:  &specs.LinuxMemory{Limit: &g.limits.Memory},
		CPU:     &specs.LinuxCPU{Quota: new(int64(g.limits.CPUs * cpuPeriod)), Period: new(uint64(cpuPeriod))},
		Pids:    &specs.LinuxPids{Limit: new(max(g.limits.Pids, setupPids))},
	}
	// Swap is memory and swap together, so this allows none. v1 may be booted without that counter.
	if _, err := os.Stat(filepath.Join(hierarchy("memory"), "memory.memsw.limit_in_bytes")); err == nil || cgroups.IsCgroup2UnifiedMode() {
		r.Memory.Swap = &g.limits.Memory
	} else {
		r.Memory.Swappiness = new(uint64(0))
	}
	return r
}

// tighten applies a pids limit too low for libcontainer to have started under.
func (g *cgroup) tighten() error {
	if g.limits.Pids >= setupPids {
		return nil
	}
	return cgroups.WriteFile(g.dir("pids"), "pids.max", strconv.FormatInt(g.limits.Pids, 10))
}

// counters reads what the kernel has counted; a counter that it lacks reads as zero.
func (g *cgroup) counters() sandbox.Counters {
	c := sandbox.Counters{ForksRefused: g.read("pids", "pids.events", "max")}
	if cgroups.IsCgroup2UnifiedMode() {
		c.OOMKills = g.read("memory", "memory.events", "oom_kill")
		c.PeakMemoryBytes = g.read("memory", "memory.peak", "")
		c.CPUNanos = g.read("cpu", "cpu.stat", "usage_usec") * 1000
	} else {
		c.OOMKills = g.read("memory", "memory.oom_control", "oom_kill")
		c.PeakMemoryBytes = g.read("memory", "memory.max_usage_in_bytes", "")
		c.CPUNanos = g.read("cpuacct", "cpuacct.usage", "")
	}
	return c
}

// read returns the number after key in a file, or the file's only number if key is empty.
func (g *cgroup) read(controller, file, key string) int64 {
	data, _ := os.ReadFile(filepath.Join(g.dir(controller), file))
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			if n, err := strconv.ParseInt(strings.TrimSpace(rest), 10, 64); err == nil {
				return n
			}
		}
	}
	return 0
}

// remove kills what is in the group and removes it from every hierarchy. The
// locked folder goes last, so that Sweep can finish the job if we are killed.
func (g *cgroup) remove() error {
	defer g.claim.Close()
	var dirs []string
	if !cgroups.IsCgroup2UnifiedMode() {
		entries, _ := os.ReadDir(cgroupRoot)
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != "pids" {
				dirs = append(dirs, g.dir(entry.Name()))
			}
		}
	}
	deadline := time.Now().Add(5 * time.Second)
	for _, dir := range append(dirs, g.dir("pids")) {
		for {
			err := unix.Rmdir(dir)
			if err == nil || errors.Is(err, unix.ENOENT) {
				break
			}
			if !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
				return fmt.Errorf("remove the cgroup %s: %w", dir, err)
			}
			pids, _ := cgroups.GetPids(dir)
			for _, pid := range pids {
				// A process of another pid namespace is listed as 0, which kill(2) takes for our own group.
				if pid > 0 {
					_ = unix.Kill(pid, unix.SIGKILL)
				}
			}
			time.Sleep(time.Millisecond)
		}
	}
	return nil
}

// Sweep removes the cgroups of runs that were killed. It knows ours by their
// exact form, and a live run's by its lock.
func Sweep() error {
	entries, _ := os.ReadDir(hierarchy("pids"))
	var errs []error
	for _, entry := range entries {
		id, ours := strings.CutPrefix(entry.Name(), cgroupPrefix)
		if !ours || !isID(id) {
			continue
		}
		if g := (&cgroup{path: "/" + entry.Name()}); g.lock() {
			errs = append(errs, g.remove())
		}
	}
	return errors.Join(errs...)
}
