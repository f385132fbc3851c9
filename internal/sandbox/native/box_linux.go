//go:build cgo

package native

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/opencontainers/runc/libcontainer"
	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/sandbox/pid1"
)

const (
	idBytes      = 12
	privilegeFix = "this needs root with CAP_SYS_ADMIN: use a virtual machine such as the ubuntu-24.04 runner, not ubuntu-slim or a job container, or give the container --privileged"
)

func newID() string {
	id := make([]byte, idBytes)
	_, _ = rand.Read(id)
	return hex.EncodeToString(id)
}

func isID(s string) bool {
	id, err := hex.DecodeString(s)
	return err == nil && len(id) == idBytes
}

// Box is a running sandbox.
type Box struct {
	built   sandbox.Built
	group   *cgroup
	scratch *scratch
	disk    *diskWatch
	// view keeps the workspace's mount alive for Collect after its namespaces are gone.
	view *os.Root

	first *os.Process
	dead  chan struct{}
}

// Start builds a sandbox whose first process reads stdin and writes stdout.
func (h *Host) Start(spec sandbox.Spec, stdin, stdout *os.File) (_ *Box, err error) {
	b := &Box{}
	defer func() {
		if err != nil {
			err = errors.Join(err, b.Close())
		}
	}()
	id := newID()
	// These two mostly wait for the kernel, so they overlap.
	var scratchErr error
	var wg sync.WaitGroup
	wg.Go(func() { b.scratch, scratchErr = newScratch(h.stage, spec.Limits.Disk) })
	b.group, err = newCgroup(id, spec.Limits)
	wg.Wait()
	if err != nil {
		return nil, err
	}
	if scratchErr != nil {
		return nil, scratchErr
	}
	return b, onDisposableThread(func() error {
		root, binds, err := b.mount(h, spec)
		if err != nil {
			return err
		}
		return b.launch(id, filepath.Join(h.stage, "state"), root, binds, spec.Limits, stdin, stdout)
	})
}

// mount moves the calling thread to a mount namespace of its own, and assembles the sandbox's file systems there.
func (b *Box) mount(h *Host, spec sandbox.Spec) (root string, binds []bind, err error) {
	if err := isolateMounts(); err != nil {
		return "", nil, err
	}
	// The layers are opened first, because the stage covers them.
	image, err := h.openLayers(spec.Layers)
	if err != nil {
		return "", nil, err
	}
	defer closeAll(image)
	source, err := openCheckout(spec.Workspace.Dir, overlayTakesIdmap())
	if err != nil {
		return "", nil, err
	}
	defer source.tree.Close()
	if err := unix.Mount("tmpfs", h.stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700"); err != nil {
		return "", nil, sandbox.Lacking("mount a tmpfs", err, privilegeFix)
	}
	if root, err = mountRoot(filepath.Join(h.stage, "image"), image); err != nil {
		return "", nil, err
	}

	disk := filepath.Join(h.stage, "disk")
	if err := errors.Join(os.Mkdir(disk, 0o700), b.scratch.mount(disk)); err != nil {
		return "", nil, err
	}
	if b.disk, err = watchDisk(b.scratch, disk, spec.Limits.Disk); err != nil {
		return "", nil, err
	}
	view, err := mountView(filepath.Join(disk, "workspace"), source, spec.Workspace)
	if err != nil {
		return "", nil, err
	}
	if b.view, err = os.OpenRoot(view); err != nil {
		return "", nil, err
	}
	binds = []bind{{view, sandbox.Workspace}}
	for _, dir := range []struct {
		target string
		mode   os.FileMode
		owner  int
	}{{"/tmp", 0o777 | os.ModeSticky, 0}, {sandbox.Home, 0o755, outerID}, {sandbox.Reports, 0o755, outerID}} {
		source := filepath.Join(disk, filepath.Base(dir.target))
		if err := errors.Join(os.Mkdir(source, 0o700), os.Chown(source, dir.owner, dir.owner), os.Chmod(source, dir.mode)); err != nil {
			return "", nil, err
		}
		binds = append(binds, bind{source, dir.target})
	}
	return root, binds, nil
}

// launch starts the first process. It runs on the thread that has the mounts.
func (b *Box) launch(id, stateDir, root string, binds []bind, limits sandbox.Limits, stdin, stdout *os.File) error {
	config, err := containerConfig(id, root, binds, b.group, limits.Shm)
	if err != nil {
		return fmt.Errorf("configure the container: %w", err)
	}
	complaints, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer complaints.Close()
	resourceLimits, openFiles := rlimits()
	process := &libcontainer.Process{
		// This is libcontainer's sealed, read-only copy of our binary, so nothing has to be mounted for it.
		Args: []string{"/proc/self/exe"}, Env: []string{pid1.Env, "HOME=/"}, Cwd: "/",
		UID: sandbox.UID, GID: sandbox.UID, Rlimits: resourceLimits, Init: true,
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
	}
	container, err := libcontainer.Create(stateDir, id, config)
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
		return &sandbox.Error{Trouble: sandbox.Unavailable, Message: fmt.Sprintf("could not start the container (%v): it needs user namespaces, and cgroups with the memory, cpu and pids controllers", err)}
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
		_, _ = process.Wait()
		close(b.dead)
	}()
	b.built = sandbox.Built{
		Walls:  append(sandbox.CoreWalls(), sandbox.PrivateUID, sandbox.MemoryLimit, sandbox.CPULimit, sandbox.PidsLimit, sandbox.DiskLimit, sandbox.ShmLimit),
		Limits: limits, OpenFiles: openFiles,
	}
	b.built.Limits.Disk = b.scratch.size
	return b.group.tighten()
}

// Built says what was put in place.
func (b *Box) Built() sandbox.Built { return b.built }

// Counters reads the kernel's counters.
func (b *Box) Counters() sandbox.Counters {
	c := b.group.counters()
	b.disk.sample()
	c.DiskFull, c.HostDiskFull = b.disk.full.Load(), b.disk.hostFull.Load()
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
	if b.view != nil {
		b.view.Close()
	}
	if b.disk != nil {
		b.disk.close()
	}
	if b.scratch != nil {
		b.scratch.close()
	}
	if b.group != nil {
		return b.group.remove()
	}
	return nil
}
