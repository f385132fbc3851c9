package main

import (
	"context"

	"github.com/org/verify-action/internal/backend"
	"github.com/org/verify-action/internal/doctor"
	"github.com/org/verify-action/internal/verify"
)

type backendFlags struct {
	Backend string `placeholder:"NAME" help:"What builds the sandbox: libcontainer, rootless, docker or podman (default: the first that works)."`
	Runtime string `placeholder:"NAME" help:"A runtime for docker or podman, such as runsc."`
}

func (f backendFlags) choice(cache string) backend.Choice {
	return backend.Choice{Name: f.Backend, Runtime: f.Runtime, CacheDir: cache}
}

// openMachine opens the backend, and names the proofs that were run on it.
func (c *runCmd) openMachine(ctx context.Context, choice backend.Choice) (m verify.Machine, err error) {
	if c.prove {
		doctor.PlantVariable()
	}
	if m.Backend, m.PassedOver, err = choice.Open(ctx); err != nil {
		return m, err
	}
	doctor.Sweep(choice.CacheDir)
	m.Doctor = doctor.Cached(choice.CacheDir, m.Backend.Name(), m.Backend.Instance(), choice.Runtime)
	if !c.prove || m.Doctor != nil && m.Doctor.Passed {
		return m, nil
	}
	report, err := doctor.Run(ctx, doctor.Options{Version: version, Machine: m, Runtime: choice.Runtime, CacheDir: choice.CacheDir})
	if err != nil {
		_ = m.Backend.Close()
		return verify.Machine{}, err
	}
	m.Doctor = report.Reference()
	return m, nil
}
