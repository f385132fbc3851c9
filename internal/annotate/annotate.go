// Package annotate tells GitHub about a run: a live log, outputs, annotations
// and the job summary. It needs no token, and reads nothing but receipts and
// their logs.
package annotate

import (
	"errors"
	"fmt"
	"io"

	"github.com/org/verify-action/internal/receipt"
)

// Bounds on untrusted text, in bytes.
const (
	maxName = 100
	maxLine = 1000
)

// Env is where a workflow step reports to.
type Env struct {
	Stdout io.Writer
	// OutputFile and SummaryFile are $GITHUB_OUTPUT and $GITHUB_STEP_SUMMARY. One that is empty is left out.
	OutputFile, SummaryFile string
}

// Publish sets the outputs, annotations and job summary of a run. If one of
// them cannot be written, the others still are.
func Publish(env Env, run *receipt.Run) error {
	outputs, err := runOutputs(run)
	if err != nil {
		return errors.Join(err, PublishError(env, receipt.Blocked, receipt.InternalError, err))
	}
	return env.publish(outputs, runAnnotations(run), runSummary(run))
}

// PublishError is Publish for when err kept a run from leaving receipts. The
// annotation points at a file and line if err, or an error that it wraps, has
// a method Location() (file string, line int); file should be relative to the
// repository's root.
func PublishError(env Env, verdict receipt.Verdict, reason receipt.Reason, err error) error {
	outputs, jsonErr := errorOutputs(verdict, reason, err)
	return errors.Join(jsonErr, env.publish(outputs, []annotation{errorAnnotation(verdict, reason, err)}, errorSummary(verdict, reason, err)))
}

func (env Env) publish(o outputs, annotations []annotation, summary string) error {
	var errs []error
	if err := appendFile(env.OutputFile, outputFile(o.list())); err != nil {
		errs = append(errs, fmt.Errorf("set the step's outputs: %w", err))
	}
	for _, a := range annotations {
		if _, err := io.WriteString(env.Stdout, a.command()); err != nil {
			errs = append(errs, fmt.Errorf("write annotations: %w", err))
			break
		}
	}
	if err := appendFile(env.SummaryFile, summary); err != nil {
		errs = append(errs, fmt.Errorf("write the job summary: %w", err))
	}
	return errors.Join(errs...)
}
