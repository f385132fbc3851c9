//go:build cgo

package elevate

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/term"

	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/text"
)

const sudoFix = "run as root, or as a user with passwordless sudo as on GitHub's ubuntu runners; on a laptop, run `sudo -v` first"

// process is a helper that has connected.
type process struct {
	control *net.UnixConn
	exited  chan struct{}
}

// launch starts the helper as root.
func launch(ctx context.Context) (*process, error) {
	if os.Geteuid() == 0 {
		return spawn(ctx, "/proc/self/exe")
	}
	sudo, err := exec.LookPath("sudo")
	if err != nil {
		return nil, &sandbox.Error{Trouble: sandbox.Unavailable, Message: "the sandbox needs root, and sudo is not installed: " + sudoFix}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p, err := spawn(ctx, sudo, "-n", "--", self)
	if err != nil && ctx.Err() == nil && askPassword(ctx, sudo) {
		p, err = spawn(ctx, sudo, "-n", "--", self)
	}
	if err != nil {
		return nil, sandbox.Lacking("become root through sudo", err, sudoFix)
	}
	return p, nil
}

// askPassword lets sudo ask a person at a terminal.
func askPassword(ctx context.Context, sudo string) bool {
	if !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stderr) || os.Getenv("CI") != "" {
		return false
	}
	cmd := exec.CommandContext(ctx, sudo, "-v", "-p", "verify-action needs root to build the sandbox. Password for %p: ")
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	// SIGKILL would leave the terminal with its echo off.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd.Run() == nil
}

func spawn(ctx context.Context, program string, args ...string) (*process, error) {
	address := &net.UnixAddr{Net: "unixpacket", Name: "@verify-action-" + rand.Text()}
	listener, err := net.ListenUnix(address.Net, address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()

	var complaints bytes.Buffer
	cmd := exec.Command(program, append(args, Command, address.Name, strconv.Itoa(os.Geteuid()))...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C"}
	cmd.Dir = "/"
	cmd.Stderr = &complaints
	// In a group of its own it survives a Ctrl-C, or a kill of our group, and can clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{exited: make(chan struct{})}
	var exitErr error
	go func() {
		exitErr = cmd.Wait()
		close(p.exited)
		listener.Close()
	}()
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			break
		}
		if requirePeer(conn, 0) == nil {
			p.control = conn
			return p, nil
		}
		conn.Close()
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.exited:
	}
	if said := text.Line(complaints.String(), 200); said != "" {
		return nil, errors.New(said)
	}
	return nil, fmt.Errorf("the helper did not connect: %v", exitErr) //nolint:errorlint // it may be nil
}

// stop returns when the helper has cleaned up and gone.
func (p *process) stop() {
	p.control.Close()
	<-p.exited
}
