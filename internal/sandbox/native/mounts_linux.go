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

// bind is a folder or file of the host's side that the sandbox is shown.
type bind struct {
	source, target string
	readOnly       bool
}

// mount moves the calling thread to a mount namespace of its own, and assembles the sandbox's file systems there.
func (b *Box) mount(spec sandbox.Spec) (root string, binds []bind, err error) {
	h := b.host
	// Only a service's root needs the scratch space, which is made meanwhile.
	scratchMade := make(chan error)
	go func() { scratchMade <- b.makeScratch(spec.Limits) }()
	if err = h.enterStage(); err == nil && spec.Service == nil {
		root, err = h.mountImage(spec, h.stage())
	}
	if err = errors.Join(<-scratchMade, err); err != nil {
		return "", nil, err
	}
	disk, err := b.mountScratch(spec.Limits.Disk)
	if err == nil && spec.Service != nil {
		root, err = h.mountImage(spec, disk)
	}
	if err != nil {
		return "", nil, err
	}

	b.volumes = map[string]*os.Root{}
	for _, v := range []struct {
		target string
		view   sandbox.View
	}{{sandbox.Workspace, spec.Workspace}, {sandbox.Deps, spec.Deps}, {target: "/tmp"}, {target: sandbox.Home}, {target: sandbox.Reports}} {
		source, err := h.makeView(filepath.Join(disk, filepath.Base(v.target)), v.view, false)
		if err == nil && v.target == "/tmp" {
			err = errors.Join(os.Chown(source, 0, 0), os.Chmod(source, 0o777|os.ModeSticky))
		}
		if err == nil {
			b.volumes[v.target], err = os.OpenRoot(source)
		}
		if err != nil {
			delete(b.volumes, v.target)
			return "", nil, fmt.Errorf("could not make the view of the %s: %w", filepath.Base(v.target), err)
		}
		binds = append(binds, bind{source: source, target: v.target})
	}
	for i, g := range spec.Grafts {
		if binds, err = h.graft(g, filepath.Join(disk, fmt.Sprint("graft", i)), root, binds); err != nil {
			return "", nil, fmt.Errorf("could not put a folder or file at %q in the sandbox: %w", g.Target, err)
		}
	}
	return root, binds, nil
}

// mountScratch returns an empty folder on the scratch space.
func (b *Box) mountScratch(limit int64) (dir string, err error) {
	dir = filepath.Join(b.host.stage(), "disk")
	if err := errors.Join(os.Mkdir(dir, 0o700), b.scratch.mount(dir)); err != nil {
		return "", err
	}
	if b.disk, err = watchDisk(b.scratch, dir, limit); err != nil {
		return "", err
	}
	// ext4 scatters the folders of its root, and each would then cost blocks of its own to read and write.
	dir = filepath.Join(dir, "all")
	return dir, os.Mkdir(dir, 0o700)
}

// mountImage keeps what is written to the root under dir.
func (h *Host) mountImage(spec sandbox.Spec, dir string) (string, error) {
	image, err := h.openLayers(spec.Layers)
	if err != nil {
		return "", err
	}
	defer closeAll(image)
	switch dir = filepath.Join(dir, "image"); {
	case h.rootless:
		// With one id, every file is the sandbox's already.
		return mountRoot(dir, image, ",userxattr")
	case spec.Service == nil:
		return mountRoot(dir, image, "")
	}
	root, err := mountRoot(dir, image, ",redirect_dir=on,metacopy=on,volatile")
	if err != nil {
		return "", err
	}
	// A server that cannot become its image's user must own what that user would.
	return root, adopt(root, ".")
}

// makeView makes a disposable view in the new folder dir, and returns where it is.
func (h *Host) makeView(dir string, view sandbox.View, asIs bool) (string, error) {
	switch {
	case view.Dir == "":
		return dir, errors.Join(os.Mkdir(dir, sandbox.VolumeMode), os.Chown(dir, h.owner, h.owner))
	case h.rootless:
		return dir, copyView(view, dir, h.owner)
	}
	return mountView(dir, view, asIs)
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
