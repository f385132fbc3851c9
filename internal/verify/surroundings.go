package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/imagecontext"
	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/tempdir"
	"github.com/org/verify-action/internal/text"
)

// spec describes a sandbox of that image, with the attempt's view and limits.
func (a *attempt) spec(image *oci.Image) sandbox.Spec {
	l := a.check.Limits
	return sandbox.Spec{
		Image: image.ManifestDigest, Layers: image.Layers, Workspace: a.view,
		Limits: sandbox.Limits{Memory: int64(l.Memory), Disk: int64(l.Disk), Shm: int64(l.Shm), CPUs: l.CPUs, Pids: l.Pids},
	}
}

// furnish describes the check's sandbox with all that the plan puts in it, and makes what that takes.
func (a *attempt) furnish(ctx context.Context, backend sandbox.Backend, image *oci.Image) (spec sandbox.Spec, err error) {
	spec = a.spec(image)
	if a.check.Git {
		dir, err := a.tempDir("git")
		if err == nil {
			err = a.source.ExportGit(ctx, dir, a.hiddenFromHistory())
		}
		if err != nil {
			return spec, fmt.Errorf("`git: true` cannot be given: %w", err)
		}
		spec.Grafts = append(spec.Grafts, sandbox.Graft{Source: dir, Target: sandbox.Workspace + "/.git", Writable: true})
	}
	spec.Grafts = append(spec.Grafts, a.job.Grafts...)
	for _, m := range a.check.Mounts {
		a.receipt.Mounts = append(a.receipt.Mounts, receipt.Mount{From: m.From, To: m.To})
	}
	if spec.Deps, err = a.dependencies(ctx, backend, image); err != nil {
		return spec, err
	}
	return spec, a.loadServices(ctx, backend)
}

// hiddenFromHistory has what the view hides, and the excluded paths that are gone by now.
func (a *attempt) hiddenFromHistory() []string {
	paths := slices.Clone(a.view.Hidden)
	for _, glob := range a.check.Exclude {
		paths = append(paths, strings.Trim(glob, "/"))
	}
	return slices.DeleteFunc(paths, func(p string) bool { return filepath.Base(p) == ".git" })
}

// admitImage refuses an image that was not built from the check's image-context as that is now.
func (a *attempt) admitImage(image *oci.Image) error {
	context := a.check.ImageContext
	if context == "" {
		return nil
	}
	stale := func(format string, args ...any) error {
		return &obstacle{reason: receipt.ImageStale, message: sentence(fmt.Sprintf(format, args...))}
	}
	dir := filepath.Join(a.view.Dir, context)
	if resolved, err := filepath.EvalSymlinks(dir); errors.Is(err, fs.ErrNotExist) || err == nil && resolved != dir {
		return stale("the image-context %q is missing or a link; name the folder that the image is built from", context)
	}
	hash, err := imagecontext.Hash(dir)
	switch label := image.Labels[imagecontext.Label]; {
	case err != nil:
		return stale("the image-context %q cannot be hashed: %s", context, withoutHostPaths(err.Error(), a.HostPaths))
	case label != hash:
		return stale("the image was not built from %q as that is now (its label is %q); rebuild it with --label %s=%s, and pin it", context, text.Line(label, 80), imagecontext.Label, hash)
	}
	return nil
}

// tempDir makes a folder that lasts until removeTemp.
func (a *attempt) tempDir(name string) (dir string, err error) {
	if a.temp == nil {
		if a.temp, err = tempdir.New(a.Workspace.CacheDir); err != nil {
			return "", err
		}
	}
	dir = filepath.Join(a.temp.Path, name)
	return dir, os.Mkdir(dir, 0o755)
}

func (a *attempt) removeTemp() {
	if a.temp != nil {
		// The next run sweeps what is left.
		_ = a.temp.Remove()
	}
}
