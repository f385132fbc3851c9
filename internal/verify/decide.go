package verify

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/sandbox/pid1"
	"github.com/org/verify-action/internal/text"
)

// observation is all that a verdict rests on. None of it comes from a process
// or a file that the code under test can reach, a step's own exit status aside.
type observation struct {
	check     plan.Check
	cancelled bool
	// obstacle kept the steps from starting.
	obstacle *decision
	timedOut bool
	// setup is what runs before the check's own steps.
	setup []plan.Step
	// steps are those that were started, in order, from the first of setup.
	steps []stepSeen
	// total counts over the sandbox's whole life.
	total   sandbox.Counters
	network receipt.Network
	// tests is nil if no report was declared or written. They are the code's own words, so they can only take a pass away.
	tests *receipt.Tests
	// lostService is set if a service with an image of its own died during the steps.
	lostService *decision
	// mishap is a fault of ours or the host's after the steps had started.
	mishap *decision
}

type stepSeen struct {
	pid1.Exit
	// lost is set if the sandbox ended under the step, which then has no status of its own.
	lost bool
	// before and after are the counters around the step.
	before, after sandbox.Counters
}

type decision struct {
	reason    receipt.Reason
	message   string
	retryable bool
}

// obstacle is an error that has its reason already.
type obstacle decision

func (o *obstacle) Error() string { return o.message }

// limit is one of the kernel's counters, and what it means when it moves.
type limit struct {
	reason receipt.Reason
	count  func(sandbox.Counters) int64
	what   string
	fix    string
}

func limitsOf(l plan.Limits) []limit {
	return []limit{
		{receipt.HostDiskFull, func(c sandbox.Counters) int64 { return c.HostDiskFull + c.HostDiskLost },
			"ran out of room on the host's disk", "free some space, or move the cache with --cache-dir"},
		{receipt.InternalError, func(c sandbox.Counters) int64 { return c.HostOOMKills },
			fmt.Sprintf("had a process killed because the host ran out of memory below the limit of %s", l.Memory), "use a larger machine, or lower `memory`"},
		{receipt.OutOfMemory, func(c sandbox.Counters) int64 { return c.OOMKills },
			fmt.Sprintf("had a process killed at the memory limit of %s", l.Memory), "raise `memory`"},
		{receipt.PidsLimit, func(c sandbox.Counters) int64 { return c.ForksRefused },
			fmt.Sprintf("was refused a process or thread at the pids limit of %d", l.Pids), "raise `pids`"},
		{receipt.DiskLimit, func(c sandbox.Counters) int64 { return c.DiskFull },
			fmt.Sprintf("filled the disk limit of %s", l.Disk), "raise `disk`"},
	}
}

// decide gives the first reason that holds, and a warning for each limit that was hit without being it.
func decide(o observation) (decision, []string) {
	d := firstReason(o)
	warnings := networkWarnings(o.network)
	for _, l := range limitsOf(o.check.Limits) {
		if l.count(o.total) > 0 && l.reason != d.reason {
			warnings = append(warnings, fmt.Sprintf("The check %s; if that was not meant, %s.", l.what, l.fix))
		}
	}
	warnings = append(warnings, reportWarnings(o.tests, d)...)
	if o.mishap != nil && d != *o.mishap {
		warnings = append(warnings, o.mishap.message)
	}
	return d, warnings
}

func firstReason(o observation) decision {
	switch {
	case o.cancelled:
		return cancelled()
	case o.obstacle != nil:
		return *o.obstacle
	case o.timedOut:
		return decision{reason: receipt.Timeout, message: fmt.Sprintf("The check was stopped at its timeout of %s, in %s; if it needs longer, raise `timeout`.",
			o.check.Limits.Timeout, o.stepName(max(len(o.steps)-1, 0)))}
	}
	if o.total.HostDiskLost > 0 {
		// Not even a success means anything: a search for something forbidden finds nothing in a file that was lost.
		return decision{receipt.HostDiskFull, "The host ran out of disk space during the check; free some space, or move the cache with --cache-dir.", true}
	}
	for i, step := range o.steps {
		if step.Code != 0 || step.lost {
			d := o.failure(i)
			if d.reason == receipt.ExitCode && o.lostService != nil {
				return *o.lostService
			}
			if d.reason == receipt.ExitCode && failedTests(o.tests) > 0 {
				return decision{reason: receipt.TestsFailed, message: testFailure(o.tests) + "."}
			}
			return d
		}
	}
	switch {
	case failedTests(o.tests) > 0:
		return decision{reason: receipt.TestsFailed, message: testFailure(o.tests) + ", though no step exited with an error."}
	case o.mishap == nil && (len(o.steps) == 0 || len(o.steps) != len(o.planned())):
		// A pass needs evidence of every step, not just the lack of a failure.
		return decision{receipt.InternalError, fmt.Sprintf("Only %d of %s ran.", len(o.steps), text.Count(len(o.planned()), "step")), true}
	case o.besidesTests() != nil:
		return *o.besidesTests()
	case len(o.check.Steps) == 1:
		return decision{message: "The step exited with status 0" + testSuccess(o.tests) + "."}
	}
	return decision{message: fmt.Sprintf("All %d steps exited with status 0%s.", len(o.check.Steps), testSuccess(o.tests))}
}

func cancelled() decision {
	return decision{receipt.Cancelled, "The run was cancelled before this check had finished.", true}
}

// besidesTests is what stands in the way of a pass even if steps and tests ended as they should.
func (o observation) besidesTests() *decision {
	switch problems := reportProblems(o.tests); {
	case o.mishap != nil:
		return o.mishap
	case len(problems) > 0:
		return &decision{reason: receipt.NoVerdict, message: problems[0]}
	case o.check.Network == plan.NetworkFail && len(o.network.Denied) > 0:
		return &decision{reason: receipt.NetworkAttempt, message: fmt.Sprintf("The check tried to reach %s, which `network: fail` forbids.", o.network.Denied[0])}
	}
	return nil
}

// failure explains why step i did not succeed.
func (o observation) failure(i int) decision {
	step, name := o.steps[i], sentenceCase(o.stepName(i))
	for _, l := range limitsOf(o.check.Limits) {
		// A command that could not be executed has used nothing.
		if l.count(step.after) > l.count(step.before) && step.Stage <= pid1.StageFork {
			return decision{l.reason, fmt.Sprintf("%s %s, and then failed; %s.", name, l.what, l.fix), l.reason.Verdict() == receipt.Blocked}
		}
	}
	notFound := func(format string, args ...any) decision {
		return decision{reason: receipt.CommandNotFound, message: name + " " + fmt.Sprintf(format, args...)}
	}
	program := text.Line(o.planned()[i].Command()[0], 100)
	switch {
	case step.lost:
		return decision{receipt.InternalError, name + " has no result, because the sandbox ended under it; run the check again.", true}
	case step.Stage == pid1.StageFork:
		return decision{receipt.InternalError, fmt.Sprintf("%s could not be started (%v); run the check again.", name, step.Errno), true}
	case step.Stage == pid1.StageChdir:
		return notFound("could not enter its folder %q (%v); check `workdir` and `exclude`.", o.check.Workdir, step.Errno)
	case step.Stage == pid1.StageExec:
		return notFound("could not start %q (%v); %s.", program, step.Errno, execHint(program, step.Errno))
	case step.Code == 127:
		return notFound("exited with status 127, which means that a command was not found; check its name, and that the image has it.")
	case step.Code == 126:
		return notFound("exited with status 126, which means that a command could not be executed; check its execute bit.")
	case step.Signal != 0:
		return decision{reason: receipt.ExitCode, message: fmt.Sprintf("%s was ended by signal %d (%v).", name, int(step.Signal), step.Signal)}
	}
	return decision{reason: receipt.ExitCode, message: fmt.Sprintf("%s exited with status %d.", name, step.Code)}
}

func execHint(program string, errno syscall.Errno) string {
	switch {
	case errno == syscall.EACCES:
		return "give it the execute bit, as with `git update-index --chmod=+x`"
	case errno == syscall.ENOEXEC:
		return "a script needs a #! line, and a binary must be for this CPU"
	case errno == syscall.E2BIG:
		return "shorten its arguments or environment"
	case strings.Contains(program, " "):
		return "give each argument apart, or use a shell with `run` or `sh -c`"
	case strings.Contains(program, "/"):
		return "check the path, and that the image has the interpreter of its #! line, which must not end in CRLF"
	}
	return "use an image that has it on its PATH"
}

func (o observation) stepName(i int) string {
	switch {
	case i >= len(o.planned()):
		return "a step"
	case i < len(o.setup):
		return fmt.Sprintf("setup step %d (%s)", i+1, text.Line(o.setup[i].Title(), 60))
	}
	return fmt.Sprintf("step %d (%s)", i-len(o.setup)+1, text.Line(o.planned()[i].Title(), 60))
}

func (o observation) planned() []plan.Step { return slices.Concat(o.setup, o.check.Steps) }

func sentenceCase(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
