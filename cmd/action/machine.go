package main

import (
	"context"

	"github.com/org/verify-action/internal/backend"
	"github.com/org/verify-action/internal/verify"
)

type backendFlags struct {
	Backend string `placeholder:"NAME" help:"What builds the sandbox: libcontainer, rootless, docker or podman (default: the first that works)."`
	Runtime string `placeholder:"NAME" help:"A runtime for docker or podman, such as runsc."`
}

func (f backendFlags) choice(cache string) backend.Choice {
	return backend.Choice{Name: f.Backend, Runtime: f.Runtime, CacheDir: cache}
}

func (c *runCmd) openMachine(ctx context.Context, choice backend.Choice) (m verify.Machine, err error) {
	m.Backend, m.PassedOver, err = choice.Open(ctx)
	return m, err
}
