package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/verify-action/internal/hostpath"
	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/verify"
	"github.com/org/verify-action/internal/workspace"
)

// hintTimeout bounds the look-up that turns a refused tag into a line to paste.
const hintTimeout = 10 * time.Second

// jobs selects the checks to run, and refuses what in them only this machine can show to be wrong.
func (c *runCmd) jobs(ctx context.Context, p *plan.Plan, at places) ([]verify.Job, error) {
	checks, err := p.Select(c.Check)
	if err != nil {
		return nil, err
	}
	// A local image is found from where it was named: the plan's workspace, or the current folder.
	base := at.workspace
	if c.Image != "" {
		base = "."
	}
	var jobs []verify.Job
	for _, check := range checks {
		job := verify.Job{Check: check}
		if job.Image, job.Check.Image, err = c.imageOf(ctx, check.Image, base, at.workspace); err != nil {
			return nil, problemAt(check.ImageAt, err)
		}
		job.Check.Services, job.ServiceImages = slices.Clone(check.Services), make([]oci.Ref, len(check.Services))
		for i, s := range check.Services {
			if s.Image == "" {
				continue
			}
			if job.ServiceImages[i], job.Check.Services[i].Image, err = c.imageOf(ctx, s.Image, at.workspace, at.workspace); err != nil {
				return nil, problemAt(s.ImageAt, err)
			}
		}
		for _, m := range check.Mounts {
			source, err := hostpath.Rules{Workspace: at.workspace, Private: []string{at.out, at.cache}}.Resolve(m.From)
			if err != nil {
				return nil, problemAt(m.At, fmt.Errorf("mounts: %w", err))
			}
			job.Grafts = append(job.Grafts, sandbox.Graft{Source: source, Target: m.To, AsIs: !ownedBy(source, os.Geteuid())})
		}
		if check.Git && !workspace.InRepository(at.workspace) {
			return nil, fmt.Errorf("check %s has `git: true`, but the workspace is in no git repository; clone it, or remove that line", check.Name)
		}
		if info, err := os.Stat(filepath.Join(at.workspace, check.Workdir)); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the workdir %q of check %s is not a folder of the workspace; check its spelling, and that the repository is checked out", check.Workdir, check.Name)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// problemAt points at a place in the plan, unless a flag is at fault.
func problemAt(at plan.Position, err error) error {
	if at.Line == 0 {
		return err
	}
	return &plan.Error{Problems: []plan.Problem{{At: at, Message: err.Error()}}}
}

// imageOf also spells the image for a receipt: with no host path.
func (c *runCmd) imageOf(ctx context.Context, image, base, workspace string) (ref oci.Ref, public string, err error) {
	ref, err = parseImage(image, base)
	switch {
	case err == nil && ref.Path() != "":
		return ref, ref.WithPath(publicPath(workspace, ref.Path())).String(), nil
	case err != nil || ref.Pinned() || ref.Local() || c.AllowTag:
		return ref, image, err
	}
	return ref, image, refuseTag(ctx, ref)
}

func refuseTag(ctx context.Context, ref oci.Ref) error {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	const refusal = "the image %s has no digest, so it could change under you; "
	digest, err := oci.ResolveDigest(ctx, ref)
	if err != nil {
		return fmt.Errorf(refusal+"write it as %[1]s@sha256:… (`verify-action pin %[1]s` prints that), or pass --allow-tag. Looking it up failed: %w", ref, err)
	}
	return fmt.Errorf(refusal+"pass --allow-tag, or pin it with this line:\n  image: %s", ref, ref.WithDigest(digest))
}

// parseImage makes a local image's path absolute, taking a relative one from base.
func parseImage(image, base string) (oci.Ref, error) {
	ref, err := oci.ParseRef(image)
	if err != nil || !ref.Local() || filepath.IsAbs(ref.Path()) {
		return ref, err
	}
	path, err := filepath.Abs(filepath.Join(base, ref.Path()))
	return ref.WithPath(path), err
}
