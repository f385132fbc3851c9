package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/sandbox/pid1"
)

// stepLogs are a command's two streams.
type stepLogs struct{ stdout, stderr *stream }

func (l stepLogs) describe(folder *receipt.Folder) (stdout, stderr receipt.Log, err error) {
	stdout, outErr := l.stdout.describe(folder)
	stderr, errErr := l.stderr.describe(folder)
	if err = errors.Join(outErr, errErr); err != nil {
		err = fmt.Errorf("could not keep %s: %w", l.stdout.path, err)
	}
	return stdout, stderr, err
}

// startedStep waits for its logs to be closed, which a child in the background can put off to the end.
type startedStep struct {
	receipt.Step
	logs stepLogs
}

// runCheck runs the setup, the services and the steps until one fails, kills the sandbox and gathers the evidence.
func (a *attempt) runCheck(ctx context.Context, session *sandbox.Session, box sandbox.Box, env environment) {
	timed, cancel := context.WithTimeout(ctx, a.check.Limits.Timeout.Std())
	defer cancel()
	if a.runSteps(ctx, timed, session, "setup", a.seen.setup, env.list()) && a.startServices(timed, session, box, env) {
		a.runSteps(ctx, timed, session, "", a.check.Steps, env.list())
	}
	a.offerShell(ctx, session, env)
	a.stopServices()
	// Whoever cancelled will not wait for a gigabyte to be copied.
	if a.gather(ctx, session) && ctx.Err() == nil {
		a.noteMishap(errors.Join(a.readResults(ctx, box), a.collectArtifacts(box)))
	}
	a.recordServices()
	a.closeSpools()
	a.seen.cancelled = a.seen.cancelled || ctx.Err() != nil
}

// runSteps reports whether every step succeeded. phase is empty for the check's own.
func (a *attempt) runSteps(ctx, timed context.Context, session *sandbox.Session, phase string, steps []plan.Step, env []string) bool {
	for i, step := range steps {
		if timed.Err() != nil {
			a.noteInterruption(ctx)
			return false
		}
		logs, err := a.openLogs(strings.TrimPrefix(fmt.Sprint(phase, "-", i+1), "-"), !a.quiet && a.safeName == nil)
		if err != nil {
			a.noteMishap(err)
			return false
		}
		if a.phase == "judge" || phase == "" && slices.Contains(a.check.Reports, plan.StdoutReport) {
			logs.stdout.whole = newSpool(a.Workspace.CacheDir)
			a.spools = append(a.spools, logs.stdout.whole)
		}
		a.Log.StepStarted(strings.TrimSpace(a.label+" "+phase), i+1, step.Title())
		outcome, runErr := a.runStep(timed, session, step, env, logs)
		seen := stepSeen{Exit: outcome.Exit, before: a.seen.total}
		a.seen.total, err = session.Counters()
		a.noteMishap(err)
		// Without the counters a failure may be the host's doing.
		seen.after, seen.lost = a.seen.total, runErr != nil || err != nil
		a.seen.steps = append(a.seen.steps, seen)
		if outcome.Interrupted {
			a.noteInterruption(ctx)
		}
		if outcome.Interrupted || outcome.Code != 0 || seen.lost {
			return false
		}
	}
	return true
}

// openLogs starts logs/NAME.stdout.log and its twin, which are also shown if live.
func (a *attempt) openLogs(name string, live bool) (stepLogs, error) {
	limit, out, errs, notice := int64(a.check.Limits.Log), a.Log.Stdout, a.Log.Stderr, a.Log.Notice
	if !live {
		out, errs, notice = func([]byte) {}, func([]byte) {}, func(string) {}
	}
	stdout, err := openStream(a.folder, name, "stdout", limit, out, notice)
	if err != nil {
		return stepLogs{}, err
	}
	stderr, err := openStream(a.folder, name, "stderr", limit, errs, notice)
	if err != nil {
		return stepLogs{}, errors.Join(err, stdout.Close(), a.folder.Remove(stdout.path))
	}
	return stepLogs{stdout, stderr}, nil
}

func (a *attempt) runStep(ctx context.Context, session *sandbox.Session, step plan.Step, env []string, logs stepLogs) (sandbox.Outcome, error) {
	argv := step.Command()
	outcome, err := session.Run(ctx, pid1.Command{
		Argv: argv, Env: env, Dir: cmp.Or(a.dir, path.Join(sandbox.Workspace, a.check.Workdir)), Stdout: logs.stdout, Stderr: logs.stderr,
	})
	logs.stdout.showTail()
	logs.stderr.showTail()
	a.Log.StepEnded(outcome.Code, outcome.Elapsed)
	a.started = append(a.started, startedStep{receipt.Step{Name: step.Name, Argv: argv, ExitCode: outcome.Code, ElapsedMs: outcome.Elapsed.Milliseconds()}, logs})
	return outcome, err
}

// gather ends the sandbox, and only then reads its counters. It reports whether files may be collected.
func (a *attempt) gather(ctx context.Context, session *sandbox.Session) bool {
	record, err := session.Finish()
	a.seen.network = networkOf(record)
	a.receipt.Network = a.seen.network
	for i, step := range a.started {
		var logErr error
		step.Stdout, step.Stderr, logErr = step.logs.describe(a.folder)
		a.noteMishap(logErr)
		if i < len(a.seen.setup) {
			a.receipt.Setup = append(a.receipt.Setup, step.Step)
		} else {
			a.receipt.Steps = append(a.receipt.Steps, step.Step)
		}
	}
	if err == nil {
		a.seen.total, err = session.Counters()
		a.receipt.Usage = receipt.Usage{PeakMemoryBytes: a.seen.total.PeakMemoryBytes, CPUMs: a.seen.total.CPUNanos / 1e6}
	}
	a.noteMishap(err)
	a.seen.cancelled = a.seen.cancelled || ctx.Err() != nil
	return err == nil
}

// lastStep is the last that was started, of the setup or the check's own. It is zero if none was.
func (a *attempt) lastStep() receipt.Step {
	if steps := slices.Concat(a.receipt.Setup, a.receipt.Steps); len(steps) > 0 {
		return steps[len(steps)-1]
	}
	return receipt.Step{}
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
