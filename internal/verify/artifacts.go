package verify

import (
	"fmt"
	"io"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/text"
)

// What one check may return.
const (
	maxArtifacts     = 10_000
	maxArtifactBytes = 1 << 30
)

// collectArtifacts copies the files that the check asked for out of a dead sandbox.
func (a *attempt) collectArtifacts(box sandbox.Box) error {
	if len(a.check.Artifacts) == 0 {
		return nil
	}
	req := sandbox.Collection{Volume: sandbox.Workspace, Dir: a.check.Workdir, Globs: a.check.Artifacts, MaxFiles: maxArtifacts, MaxBytes: maxArtifactBytes}
	result, err := box.Collect(req, func(found sandbox.File, content io.Reader) error {
		file, err := a.folder.Add("artifacts/"+found.Path, content)
		if err == nil {
			a.receipt.Artifacts = append(a.receipt.Artifacts, receipt.Artifact(file))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("could not collect the artifacts: %w", err)
	}
	a.receipt.MissingArtifacts = result.Missing
	if a.safeName != nil {
		return nil
	}
	for _, skipped := range result.Skipped {
		a.warn("The artifact %q was not collected: %s.", text.Line(skipped.Path, 200), skipped.Why)
	}
	if result.MoreSkipped > 0 {
		a.warn("%d more artifacts were not collected.", result.MoreSkipped)
	}
	return nil
}
