package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/verify"
)

// hintTimeout bounds the look-up that turns a refused tag into a line to paste.
const hintTimeout = 10 * time.Second

// jobs selects the checks to run, and refuses what in them only this machine can show to be wrong.
func (c *runCmd) jobs(ctx context.Context, p *plan.Plan, workspace string) ([]verify.Job, error) {
	checks, err := p.Select(c.Check)
	if err != nil {
		return nil, err
	}
	// A local image is found from where it was named: the plan's workspace, or the current folder.
	base := workspace
	if c.Image != "" {
		base = "."
	}
	var jobs []verify.Job
	for _, check := range checks {
		ref, err := c.imageOf(ctx, check, base)
		if err != nil && c.Image == "" {
			return nil, &plan.Error{Problems: []plan.Problem{{At: check.ImageAt, Message: err.Error()}}}
		} else if err != nil {
			return nil, err
		}
		if ref.Local() {
			check.Image = ref.WithPath(publicPath(workspace, ref.Path())).String()
		}
		if info, err := os.Stat(filepath.Join(workspace, check.Workdir)); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the workdir %q of check %s is not a folder of the workspace; check its spelling, and that the repository is checked out", check.Workdir, check.Name)
		}
		jobs = append(jobs, verify.Job{Check: check, Image: ref})
	}
	return jobs, nil
}

func (c *runCmd) imageOf(ctx context.Context, check plan.Check, base string) (oci.Ref, error) {
	ref, err := parseImage(check.Image, base)
	if err != nil || ref.Pinned() || ref.Local() || c.AllowTag {
		return ref, err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	const refusal = "the image %s has no digest, so it could change under you; "
	digest, err := oci.ResolveDigest(ctx, ref)
	if err != nil {
		return ref, fmt.Errorf(refusal+"write it as %[1]s@sha256:… (`verify-action pin %[1]s` prints that), or pass --allow-tag. Looking it up failed: %w", ref, err)
	}
	return ref, fmt.Errorf(refusal+"pass --allow-tag, or pin it with this line:\n  image: %s", ref, ref.WithDigest(digest))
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
