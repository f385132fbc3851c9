package sandbox

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/org/verify-action/internal/sandbox/pid1"
)

// A command that must stop gets SIGINT, then SIGTERM, then SIGKILL, a grace
// apart. Should even the first process not answer, the sandbox is killed from
// outside. All of it fits in three seconds.
const (
	grace     = time.Second
	killGrace = 300 * time.Millisecond
)

// Session runs commands, one after another, in one sandbox.
type Session struct {
	box  Box
	init *pid1.Client
}

// Outcome is what became of one command.
type Outcome struct {
	pid1.Exit
	// Interrupted is set if the context ended first. The exit status then
	// means nothing: a command may catch the signal and exit 0.
	Interrupted bool
	Elapsed     time.Duration
}

// Attach waits for the first process of a sandbox.
func Attach(ctx context.Context, box Box) (*Session, error) {
	defer context.AfterFunc(ctx, func() { _ = box.Kill() })()
	client, err := pid1.Connect(box.Init())
	if err != nil {
		return nil, errors.Join(err, box.Kill())
	}
	return &Session{box, client}, nil
}

// Run runs one command until it ends or ctx does. With an error, the sandbox is gone.
func (s *Session) Run(ctx context.Context, cmd pid1.Command) (Outcome, error) {
	ended := make(chan struct{})
	defer close(ended)
	stop := context.AfterFunc(ctx, func() { s.interrupt(ended) })
	start := time.Now()
	exit, err := s.init.Run(cmd)
	if err != nil {
		// The kernel kills every process of a namespace that loses its first.
		exit = pid1.Exit{Code: 128 + int(syscall.SIGKILL), Signal: syscall.SIGKILL}
	}
	return Outcome{Exit: exit, Interrupted: !stop(), Elapsed: time.Since(start)}, err
}

func (s *Session) interrupt(ended <-chan struct{}) {
	for _, stage := range []struct {
		signal syscall.Signal
		wait   time.Duration
	}{{syscall.SIGINT, grace}, {syscall.SIGTERM, grace}, {syscall.SIGKILL, killGrace}} {
		s.init.Signal(stage.signal)
		select {
		case <-ended:
			return
		case <-time.After(stage.wait):
		}
	}
	_ = s.box.Kill()
}

// Finish kills what the commands left running and delivers their last output.
// When it returns nil, every process in the sandbox is dead.
func (s *Session) Finish() error {
	overdue := time.AfterFunc(2*killGrace, func() { _ = s.box.Kill() })
	defer overdue.Stop()
	// Each exit status is known by now, so a first process that is lost here costs only output.
	_ = s.init.Finish()
	return s.box.Kill()
}
