//go:build cgo

package native

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/opencontainers/runc/libcontainer"
	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/sandbox/pid1"
)

// Box is a running sandbox.
type Box struct {
	host    *Host
	name    string
	built   sandbox.Built
	group   *cgroup
	scratch *scratch
	disk    *diskWatch
	// volumes keep the writable mounts alive for Collect after their namespaces are gone.
	volumes map[string]*os.Root

	// beside is set for a service.
	beside *network

	first *os.Process
	dead  chan struct{}
	// ended is how the first process ended, once dead is closed.
	ended *os.ProcessState
}

// Start builds a sandbox whose first process reads stdin and writes stdout.
// tun is the other end of its default routes, if it has any, and the caller's to close.
func (h *Host) Start(spec sandbox.Spec, stdin, stdout *os.File) (_ *Box, tun *os.File, err error) {
	b := &Box{host: h, name: newName(), built: sandbox.Built{Lacks: h.Lacks()}}
	if spec.Service != nil {
		if b.beside, err = h.networkOf(spec.Service.Beside); err != nil {
			return nil, nil, err
		}
		defer b.beside.close()
		b.lack(sandbox.ReadOnlyImage, "a service writes to its image's files")
	}
	// These two mostly wait for the kernel, so they overlap.
	var scratchErr error
	var wg sync.WaitGroup
	wg.Go(func() { scratchErr = b.makeScratch(spec.Limits.Disk) })
	b.group, err = h.cgroups.create(b.name, spec.Limits)
	wg.Wait()
	if err = errors.Join(err, scratchErr); err == nil {
		err = onDisposableThread(func() error {
			root, binds, err := b.mount(spec)
			if err != nil {
				return err
			}
			return b.launch(root, binds, spec.Limits.Shm, stdin, stdout)
		})
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		err = sandbox.Lacking("set the sandbox up", err, "")
	}
	if err != nil {
		return nil, nil, errors.Join(err, b.Close())
	}

	h.boxes.Store(b.name, b)
	if b.beside != nil {
		b.lack(sandbox.NetworkRecord, "the check's own sandbox records that")
	} else if tun, err = routeToTun(b.first.Pid); err != nil {
		b.lack(sandbox.NetworkRecord, fmt.Sprintf("no TUN device could be made (%v)", err))
	}
	b.built.Limits = b.group.limits
	b.built.Limits.Disk, b.built.Limits.Shm = b.scratch.size, spec.Limits.Shm
	b.built.Walls = slices.DeleteFunc(
		append(sandbox.CoreWalls(), sandbox.MemoryLimit, sandbox.CPULimit, sandbox.PidsLimit, sandbox.DiskLimit, sandbox.ShmLimit, sandbox.PrivateUID),
		func(wall sandbox.Wall) bool {
			return slices.ContainsFunc(b.built.Lacks, func(l sandbox.Lack) bool { return l.Wall == wall })
		})
	return b, tun, nil
}

func (b *Box) lack(wall sandbox.Wall, why string) {
	b.built.Lacks = append(b.built.Lacks, sandbox.Lack{Wall: wall, Why: why})
}

// makeScratch prefers a file system of a fixed size. Whether a plain folder will do is the caller's to decide.
func (b *Box) makeScratch(size int64) (err error) {
	if !b.host.rootless {
		b.scratch, err = newScratch(b.host.scratchFolders(), b.host.blanks(), size)
		if lacking, ok := errors.AsType[*sandbox.Error](err); !ok || lacking.Trouble != sandbox.Unavailable {
			return err
		}
		b.lack(sandbox.DiskLimit, "we "+err.Error())
	}
	b.scratch, err = newScratchFolder(filepath.Join(b.host.scratchFolders(), b.name))
	return err
}

// launch starts the first process. It runs on the thread that has the mounts.
func (b *Box) launch(root string, binds []bind, shm int64, stdin, stdout *os.File) error {
	config, err := b.containerConfig(root, binds, shm)
	if err != nil {
		return fmt.Errorf("configure the container: %w", err)
	}
	complaints, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer complaints.Close()
	// pid1.Self is libcontainer's sealed, read-only copy of our binary, so nothing has to be mounted for it.
	process := &libcontainer.Process{
		Args: []string{pid1.Self}, Env: []string{pid1.Env, "HOME=/"}, Cwd: "/", Init: true, Stdin: stdin, Stdout: stdout, Stderr: stderr,
	}
	process.Rlimits, b.built.OpenFiles = rlimits()
	if b.host.owner == outerID {
		process.UID, process.GID = sandbox.UID, sandbox.UID
	} else {
		process.Env = append(process.Env, pid1.Become(sandbox.UID))
	}
	container, err := libcontainer.Create(filepath.Join(b.host.stage(), "state"), b.name, config)
	if err == nil {
		err = container.Run(process)
	}
	stderr.Close()
	if err != nil {
		_ = process.Signal(unix.SIGKILL)
		said, _ := io.ReadAll(io.LimitReader(complaints, 1024))
		_, _ = process.Wait()
		if said = bytes.TrimSpace(said); len(said) > 0 {
			err = fmt.Errorf("%w: %s", err, said)
		}
		return &sandbox.Error{Trouble: sandbox.Unavailable, Message: fmt.Sprintf("could not start the container (%v): `verify-action doctor` shows whether this machine or the image is the cause", err)}
	}
	pid, err := process.Pid()
	if err != nil {
		return err
	}
	// Taken before the wait below, this handle cannot come to mean another process.
	if b.first, err = os.FindProcess(pid); err != nil {
		return err
	}
	b.dead = make(chan struct{})
	go func() {
		// The first process of a namespace is reaped only when all the others have been.
		b.ended, _ = process.Wait()
		close(b.dead)
	}()
	go b.disk.run(b.Kill)
	return b.group.tighten()
}

// ID names the sandbox to its host.
func (b *Box) ID() string { return b.name }

// Built says what was put in place.
func (b *Box) Built() sandbox.Built { return b.built }

// Counters reads the kernel's counters.
func (b *Box) Counters() sandbox.Counters {
	c := b.group.counters()
	b.disk.sample()
	disk := b.disk.counters()
	c.DiskFull, c.HostDiskFull, c.HostDiskLost = disk.DiskFull, disk.HostDiskFull, disk.HostDiskLost
	select {
	case <-b.dead:
		// Where no cgroup has counted, the first process has: all CPU time, and the largest single process.
		if b.ended != nil {
			usage := b.ended.SysUsage().(*syscall.Rusage)
			c.CPUNanos = cmp.Or(c.CPUNanos, usage.Utime.Nano()+usage.Stime.Nano())
			c.PeakMemoryBytes = cmp.Or(c.PeakMemoryBytes, usage.Maxrss<<10)
		}
	default:
	}
	return c
}

// Kill returns when every process of the sandbox is dead.
func (b *Box) Kill() {
	if b.first != nil {
		_ = b.first.Kill()
		<-b.dead
	}
}

// Close kills the sandbox and removes what is left of it.
func (b *Box) Close() error {
	b.Kill()
	b.host.boxes.Delete(b.name)
	for _, volume := range b.volumes {
		volume.Close()
	}
	if b.disk != nil {
		b.disk.close()
	}
	var err error
	if b.scratch != nil {
		err = b.scratch.close()
	}
	if b.group != nil {
		err = errors.Join(err, b.group.remove())
	}
	return err
}
