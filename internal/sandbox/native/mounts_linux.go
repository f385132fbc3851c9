//go:build cgo

package native

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/sandbox"
)

// bind is a folder of the host's side that the sandbox may write to.
type bind struct{ source, target string }

// mount moves the calling thread to a mount namespace of its own, and assembles the sandbox's file systems there.
func (b *Box) mount(spec sandbox.Spec) (root string, binds []bind, err error) {
	h := b.host
	if err := h.enterStage(); err != nil {
		return "", nil, err
	}
	image, err := h.openLayers(spec.Layers)
	if err != nil {
		return "", nil, err
	}
	defer closeAll(image)
	if root, err = mountRoot(filepath.Join(h.stage(), "image"), image, h.rootless); err != nil {
		return "", nil, err
	}

	disk := filepath.Join(h.stage(), "disk")
	if err := errors.Join(os.Mkdir(disk, 0o700), b.scratch.mount(disk)); err != nil {
		return "", nil, err
	}
	if b.disk, err = watchDisk(b.scratch, disk, spec.Limits.Disk); err != nil {
		return "", nil, err
	}
	view := filepath.Join(disk, "workspace")
	if h.rootless {
		err = copyView(spec.Workspace, view, h.owner)
	} else {
		view, err = mountView(view, spec.Workspace)
	}
	if err != nil {
		return "", nil, fmt.Errorf("could not make the workspace's view: %w", err)
	}
	binds = []bind{{view, sandbox.Workspace}}
	for _, dir := range []struct {
		target string
		mode   os.FileMode
		owner  int
	}{{"/tmp", 0o777 | os.ModeSticky, 0}, {sandbox.Home, sandbox.VolumeMode, h.owner}, {sandbox.Reports, sandbox.VolumeMode, h.owner}} {
		source := filepath.Join(disk, filepath.Base(dir.target))
		if err := errors.Join(os.Mkdir(source, 0o700), os.Chown(source, dir.owner, dir.owner), os.Chmod(source, dir.mode)); err != nil {
			return "", nil, err
		}
		binds = append(binds, bind{source, dir.target})
	}
	b.volumes = map[string]*os.Root{}
	for _, bind := range binds {
		volume, err := os.OpenRoot(bind.source)
		if err != nil {
			return "", nil, err
		}
		b.volumes[bind.target] = volume
	}
	return root, binds, nil
}

// enterStage moves the calling thread to a mount namespace of its own, with a tmpfs over the stage.
func (h *Host) enterStage() error {
	err := unix.Unshare(unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if err == nil {
		err = unix.Mount("tmpfs", h.stage(), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700")
	}
	switch {
	case err == nil:
		return nil
	case h.rootless:
		return sandbox.Lacking("mount in a user namespace", err, sandbox.UserNamespaceFix)
	}
	return sandbox.Lacking("mount", err, privilegeFix)
}
