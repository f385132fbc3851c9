package main

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/org/verify-action/internal/console"
	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/verify"
	"github.com/org/verify-action/internal/workspace"
)

type runCmd struct {
	planFlags    `embed:""`
	cacheFlags   `embed:""`
	backendFlags `embed:""`
	Check        []string `sep:"," placeholder:"NAME" help:"Run only this check. May be repeated."`
	Image        string   `placeholder:"REF" help:"The image: NAME[:TAG]@sha256:…, oci:DIR[:TAG], docker-archive:FILE or docker-daemon:NAME."`
	AllowTag     bool     `help:"Accept an image with no digest. The receipt then carries a warning."`
	Out          string   `default:".verify" placeholder:"DIR" help:"The folder for receipts, logs and artifacts (default: .verify)."`
	Workdir      string   `placeholder:"DIR" help:"The folder in the workspace where steps start."`
	Env          []string `sep:"none" placeholder:"K=V" help:"Set a variable in the sandbox. May be repeated."`
	Artifact     []string `sep:"none" placeholder:"GLOB" help:"Keep the files that match. May be repeated."`
	Report       []string `sep:"none" placeholder:"GLOB" help:"Read the test reports that match, or stdout. May be repeated."`
	Network      string   `placeholder:"deny|fail" help:"Whether an attempt to reach the network, which is always refused, also fails the check."`
	Without      []string `sep:"," placeholder:"WALL" help:"A limit, such as disk-limit, to run without if the backend lacks it."`

	Timeout string `group:"Limits" placeholder:"10m" help:"Time for all steps of a check."`
	Memory  string `group:"Limits" placeholder:"4GiB" help:"Memory, with no swap."`
	CPUs    string `group:"Limits" placeholder:"2" help:"Processors' worth of time." name:"cpus"`
	Pids    string `group:"Limits" placeholder:"4096" help:"Processes and threads."`
	Disk    string `group:"Limits" placeholder:"8GiB" help:"All that a check writes."`
	Shm     string `group:"Limits" placeholder:"1GiB" help:"Size of /dev/shm."`
	Log     string `group:"Limits" placeholder:"1MiB" help:"What is kept of each stream of each step."`

	// Passthrough, or `go test --version` would print our version and exit 0.
	Argv []string `arg:"" optional:"" passthrough:"partial" help:"After --, one command to run in --image, with no plan."`

	// script is the Action's `run` input.
	script *plan.Step
	// prove makes the run wait for the proof set, unless it has passed on this machine.
	prove bool
	// flags are what the Action made of its inputs.
	flags []string
	// wrote is the out folder, once it is this run's and not an earlier one's.
	wrote string
}

// Run is `verify-action run`.
func (c *runCmd) Run(a *app) error {
	run, err := c.verify(a, console.NewLog(a.stdout, a.stderr, consoleOptions(a.stderr)), a.stderr)
	if err != nil {
		return err
	}
	if len(run.Receipts) > 1 {
		a.say(a.stderr, "%s; receipts are in %s", console.Outcome(run.Summary.Verdict, run.Summary.Reason), c.Out)
	}
	return statusOf(run.Summary.Verdict)
}

// verify runs the checks and waits for their log to be read. If the run was
// cancelled and nobody reads, it returns a status, as nothing more can be printed.
func (c *runCmd) verify(a *app, log verify.Log, progress io.Writer) (*receipt.Run, error) {
	queue := verify.NewQueue(log)
	run, err := c.runChecks(a, queue, oci.NewProgress(queue.Writer(progress), isTerminal(progress)))
	read := queue.Close()
	select {
	case <-read:
	case <-a.ctx.Done():
		select {
		case <-read:
		case <-time.After(time.Second / 2):
			return nil, statusBlocked
		}
	}
	return run, err
}

// runChecks refuses every mistake of the user's before anything runs, and before an earlier run's receipts are replaced.
func (c *runCmd) runChecks(a *app, log verify.Log, progress oci.Progress) (*receipt.Run, error) {
	at, err := c.locate(a.ctx)
	if err != nil {
		return nil, usageError{err}
	}
	choice := c.choice(at.cache)
	if err := choice.Validate(); err != nil {
		return nil, usageError{err}
	}
	p, from, err := c.loadPlan(at.workspace)
	if err != nil {
		return nil, usageError{err}
	}
	jobs, err := c.jobs(a.ctx, p, at)
	if err != nil {
		return nil, usageError{err}
	}
	defer planHandBack(at.out, at.cache)()
	store, err := oci.OpenStore(at.cache)
	if err != nil {
		return nil, err
	}
	out, err := receipt.Create(at.out)
	if err != nil {
		return nil, usageUnlessFull(err)
	}
	defer out.Close()
	c.wrote = out.Dir()
	if _, inside := within(at.workspace, at.cache); inside {
		log.Notice("the cache is in the workspace, where `git clean` cannot remove root's layers; run `verify-action cache prune --all` first, or move it")
	}

	// The backend starts while the workspace is read.
	machine := sync.OnceValues(func() (verify.Machine, error) { return c.openMachine(a.ctx, choice) })
	go machine() //nolint:errcheck // each later call returns the same error
	defer func() {
		if m, err := machine(); err == nil {
			_ = m.Backend.Close()
		}
	}()

	home, _ := os.UserHomeDir()
	runner := &verify.Runner{
		Tool: receipt.Tool{Version: version}, Plan: receipt.SummaryPlan{Digest: p.Digest, From: from}, Planned: p.Names(),
		Workspace: workspace.Options{Dir: at.workspace, Private: append(earlierReceipts(a.ctx, at), at.out), CacheDir: at.cache},
		Images:    store, Progress: progress,
		Machine: machine,
		Out:     out, Log: log, HostPaths: []string{at.workspace, at.out, at.cache, home},
	}
	return runner.Run(a.ctx, jobs)
}

func usageUnlessFull(err error) error {
	if verify.ReasonFor(err) == receipt.HostDiskFull {
		return err
	}
	return usageError{err}
}

// loadPlan returns the plan with the flags applied, and where it came from.
func (c *runCmd) loadPlan(workspace string) (p *plan.Plan, from string, err error) {
	overrides := plan.Overrides{Image: c.Image, Workdir: c.Workdir, Env: c.Env, Artifacts: c.Artifact, Reports: c.Report, Network: c.Network, Without: c.Without, Limits: map[string]string{}}
	for key, value := range map[string]string{
		"timeout": c.Timeout, "memory": c.Memory, "cpus": c.CPUs, "pids": c.Pids, "disk": c.Disk, "shm": c.Shm, "log": c.Log,
	} {
		if value != "" {
			overrides.Limits[key] = value
		}
	}
	step, from := c.script, "inputs"
	if argv := c.Argv; len(argv) > 0 {
		if argv[0] == "--" {
			argv = argv[1:]
		}
		step, from = &plan.Step{Argv: argv}, "flags"
	}
	switch {
	case step != nil && c.Plan != "":
		return nil, "", errors.New("both a plan and a command were given; drop one, or make the command a check of the plan")
	case step != nil && c.Image == "":
		return nil, "", errors.New("a command needs an image to run in; give one with --image, or the `image` input")
	case step != nil:
		p, err = plan.FromCommand(*step, overrides)
		return p, from, err
	}
	file, err := c.findPlan(workspace)
	if err != nil {
		return nil, "", err
	}
	if p, err = plan.Load(file.path, file.display); err != nil {
		return nil, "", err
	}
	return p, file.public, p.Apply(overrides)
}
