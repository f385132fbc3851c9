package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/workspace"
)

// Change says what the workspace is compared with, and what a maintainer has said of the difference.
type Change struct {
	// Base is nil if there is none. A job with a patch has the unpatched source as its base instead.
	Base   *Base
	Labels []string
	// Waived holds receipt.WaiveRegression and its kin.
	Waived []string
	// Warnings go into every receipt.
	Warnings []string
}

// Base is a commit of the workspace's repository.
type Base struct {
	Revisions *workspace.Revisions
	Commit    string
}

// Patch is one candidate.
type Patch struct {
	// Name is made of letters, digits, '.', '_' and '-'.
	Name string
	Data []byte
}

// Trusted is where on the host the files are that a check's plan names and the change has no say in.
type Trusted struct {
	// HeldOut and Files have one folder or file for each of the check's.
	HeldOut, Files []string
	// Judge is a folder. JudgeImage is zero for the check's own.
	Judge      string
	JudgeImage oci.Ref
	// ImageContext is empty if that is the workspace's own folder.
	ImageContext string
	// Secret are the workspace paths of the held-out tests and judges of every check of the plan. No sandbox's workspace or history has them.
	Secret []string
}

// baseline gives the files of a base.
type baseline interface {
	// restore writes those of the paths that it has below dir.
	restore(ctx context.Context, paths []string, dir string) error
}

func (b *Base) restore(ctx context.Context, paths []string, dir string) error {
	_, err := b.Revisions.Export(ctx, b.Commit, paths, dir)
	return err
}

// unpatched is the folder that a patch was applied to a copy of.
type unpatched sandbox.View

func (u unpatched) restore(_ context.Context, paths []string, dir string) error {
	// By adding a file of the same name, a patch must not get at one that is hidden.
	visible := slices.DeleteFunc(slices.Clone(paths), sandbox.View(u).Hides)
	return workspace.CopyPaths(u.Dir, visible, dir)
}

// findChanges compares the candidate with its base, if the check has any use for that.
func (e *exam) findChanges(ctx context.Context) (err error) {
	switch base := e.Change.Base; {
	case e.job.Patch != nil:
		return e.applyPatch(ctx)
	case !e.check.NeedsBase() && (e.check.Judge == nil || base == nil):
		return nil
	case base == nil:
		return errors.New("the check needs a base to compare with; name one with --base")
	default:
		e.base = base
		if e.changes, err = base.Revisions.Changes(ctx, base.Commit, e.candidate.snapshot); err != nil {
			return fmt.Errorf("cannot compare the workspace with its base: %w", err)
		}
		return nil
	}
}

func (e *exam) applyPatch(ctx context.Context) error {
	patch := e.job.Patch
	file, err := e.public.Add("candidate.patch", bytes.NewReader(patch.Data))
	if err != nil {
		return err
	}
	e.head.receipt.Patch.Path = file.Path
	view := e.candidate.view
	dir, err := e.scratch.dir("patched")
	if err == nil {
		err = workspace.CopyTree(view.Dir, view.Hidden, dir)
	}
	if err != nil {
		return err
	}
	e.base, e.candidate.view, e.candidate.derived = unpatched(view), sandbox.View{Dir: dir}, true
	e.changes, err = workspace.ApplyPatch(ctx, dir, patch.Data)
	if bad, ok := errors.AsType[*workspace.PatchError](err); ok {
		return &obstacle{reason: receipt.PatchFailed, message: sentence(bad.Error())}
	}
	return err
}
