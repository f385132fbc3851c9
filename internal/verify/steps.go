package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/sandbox/pid1"
)

// stepLogs are a step's two streams.
type stepLogs struct{ stdout, stderr *stream }

// runSteps runs the steps until one fails, kills the sandbox and gathers the evidence.
func (a *attempt) runSteps(ctx context.Context, session *sandbox.Session, box sandbox.Box, env []string) {
	timed, cancel := context.WithTimeout(ctx, a.check.Limits.Timeout.Std())
	defer cancel()
	var logs []stepLogs
	var counters sandbox.Counters
	for i, step := range a.check.Steps {
		if timed.Err() != nil {
			a.noteInterruption(ctx)
			break
		}
		log, err := a.openLogs(i + 1)
		if err != nil {
			a.noteMishap(err)
			break
		}
		logs = append(logs, log)
		outcome, runErr := a.runStep(timed, session, i+1, step, env, log)
		seen := stepSeen{Exit: outcome.Exit, lost: runErr != nil, before: counters}
		counters, err = session.Counters()
		a.noteMishap(err)
		// Without the counters a failure may be the host's doing.
		seen.after, seen.lost = counters, seen.lost || err != nil
		a.seen.steps = append(a.seen.steps, seen)
		if outcome.Interrupted {
			a.noteInterruption(ctx)
		}
		if outcome.Interrupted || outcome.Code != 0 || runErr != nil || err != nil {
			break
		}
	}
	a.gather(ctx, session, box, logs)
}

func (a *attempt) openLogs(number int) (stepLogs, error) {
	limit := int64(a.check.Limits.Log)
	stdout, err := openStream(a.folder, number, "stdout", limit, a.Log.Stdout, a.Log.Notice)
	if err != nil {
		return stepLogs{}, err
	}
	stderr, err := openStream(a.folder, number, "stderr", limit, a.Log.Stderr, a.Log.Notice)
	if err != nil {
		return stepLogs{}, errors.Join(err, stdout.Close(), a.folder.Remove(stdout.path))
	}
	if slices.Contains(a.check.Reports, plan.StdoutReport) {
		whole := newSpool(a.Workspace.CacheDir)
		stdout.whole, a.spools = whole, append(a.spools, whole)
	}
	return stepLogs{stdout, stderr}, nil
}

func (a *attempt) runStep(ctx context.Context, session *sandbox.Session, number int, step plan.Step, env []string, log stepLogs) (sandbox.Outcome, error) {
	a.Log.StepStarted(a.check.Name, number, step.Title())
	argv := step.Command()
	outcome, err := session.Run(ctx, pid1.Command{
		Argv: argv, Env: env, Dir: path.Join(sandbox.Workspace, a.check.Workdir), Stdout: log.stdout, Stderr: log.stderr,
	})
	log.stdout.showTail()
	log.stderr.showTail()
	a.Log.StepEnded(outcome.Code, outcome.Elapsed)
	a.receipt.Steps = append(a.receipt.Steps, receipt.Step{Name: step.Name, Argv: argv, ExitCode: outcome.Code, ElapsedMs: outcome.Elapsed.Milliseconds()})
	return outcome, err
}

// gather ends the sandbox, and only then reads its counters and files.
func (a *attempt) gather(ctx context.Context, session *sandbox.Session, box sandbox.Box, logs []stepLogs) {
	record, err := session.Finish()
	a.seen.network = networkOf(record)
	a.receipt.Network = a.seen.network
	for i, log := range logs {
		step := &a.receipt.Steps[i]
		var outErr, errErr error
		step.Stdout, outErr = log.stdout.describe(a.folder)
		step.Stderr, errErr = log.stderr.describe(a.folder)
		if err := errors.Join(outErr, errErr); err != nil {
			a.noteMishap(fmt.Errorf("could not keep the log of step %d: %w", i+1, err))
		}
	}
	if err == nil {
		a.seen.total, err = session.Counters()
		a.receipt.Usage = receipt.Usage{PeakMemoryBytes: a.seen.total.PeakMemoryBytes, CPUMs: a.seen.total.CPUNanos / 1e6}
	}
	// Whoever cancelled will not wait for a gigabyte to be copied.
	if err == nil && ctx.Err() == nil {
		err = errors.Join(a.readResults(ctx, box), a.collectArtifacts(box))
	}
	for _, s := range a.spools {
		s.close()
	}
	a.noteMishap(err)
	if ctx.Err() != nil {
		a.seen.cancelled = true
	}
}

func (a *attempt) noteInterruption(ctx context.Context) {
	a.seen.cancelled = ctx.Err() != nil
	a.seen.timedOut = !a.seen.cancelled
}

func (a *attempt) noteMishap(err error) {
	if err != nil && a.seen.mishap == nil {
		a.seen.mishap = a.explain(err)
	}
}
