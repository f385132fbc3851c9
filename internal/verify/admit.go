package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
	"github.com/org/verify-action/internal/text"
)

// refusal is a check that must not run with the isolation at hand.
type refusal struct{ message string }

func (r *refusal) Error() string { return r.message }

// missingWalls explains each wall that was not built. One that a backend neither built nor excused counts too.
func missingWalls(built sandbox.Built) []sandbox.Lack {
	var lacks []sandbox.Lack
	for _, wall := range sandbox.AllWalls() {
		if slices.Contains(built.Walls, wall) {
			continue
		}
		lack := sandbox.Lack{Wall: wall, Why: "it did not put that up"}
		if i := slices.IndexFunc(built.Lacks, func(l sandbox.Lack) bool { return l.Wall == wall }); i >= 0 {
			lack = built.Lacks[i]
		}
		lacks = append(lacks, lack)
	}
	return lacks
}

// admit refuses a check that needs a wall that is lacking, and otherwise words a warning for each cause.
func admit(check plan.Check, backend string, lacks []sandbox.Lack) (warnings []string, err error) {
	var causes []string
	walls := map[string][]string{}
	for _, lack := range lacks {
		cannot := fmt.Sprintf("the %s backend cannot give %s, because %s; ", backend, lack.Wall, lack.Why)
		limit, isLimit := plan.LimitOfWall()[string(lack.Wall)]
		switch {
		case slices.Contains(sandbox.CoreWalls(), lack.Wall):
			return nil, &refusal{cannot + "no check runs without it, so use another --backend"}
		case isLimit && check.Limits.IsChosen(limit) && !slices.Contains(check.Without, string(lack.Wall)):
			return nil, &refusal{cannot + fmt.Sprintf("since `%s` is set, use another --backend, or allow this with `without: [%s]`", limit, lack.Wall)}
		case lack.Wall == sandbox.NetworkRecord && check.Network == plan.NetworkFail:
			return nil, &refusal{cannot + "`network: fail` needs it, so use another --backend, or `network: deny`"}
		}
		if walls[lack.Why] == nil {
			causes = append(causes, lack.Why)
		}
		walls[lack.Why] = append(walls[lack.Why], string(lack.Wall))
	}
	for _, why := range causes {
		warnings = append(warnings, fmt.Sprintf("The %s backend ran without %s, because %s.", backend, strings.Join(walls[why], ", "), why))
	}
	return warnings, nil
}

// admitDoctor refuses every check on a machine where a proof has failed.
func admitDoctor(doctor *receipt.Doctor) error {
	if doctor == nil || doctor.Passed {
		return nil
	}
	return &refusal{fmt.Sprintf("the sandbox failed its proof of %s on this machine; run `verify-action doctor` to see why, and again once that is mended", strings.Join(doctor.Failed, ", "))}
}

func (a *attempt) admitBackend() error {
	if a.backend != nil {
		return nil
	}
	machine, err := a.Machine()
	if err != nil {
		return err
	}
	backend := machine.Backend
	a.receipt.Sandbox.Backend, a.receipt.Sandbox.Doctor = backend.Name(), machine.Doctor
	for _, why := range machine.PassedOver {
		a.warn("The %s backend was used in place of %s.", backend.Name(), withoutHostPaths(why, a.HostPaths))
	}
	if err := admitDoctor(machine.Doctor); err != nil {
		return err
	}
	if _, err = admit(a.check, backend.Name(), backend.Lacks()); err == nil {
		a.backend = backend
	}
	return err
}

// admitWalls holds the sandbox that was built to what the check needs, and records it.
func (a *attempt) admitWalls(built sandbox.Built) error {
	s := &a.receipt.Sandbox
	warnings, err := admit(a.check, a.backend.Name(), missingWalls(built))
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.warn("%s", withoutHostPaths(warning, a.HostPaths))
	}
	s.Runtime = built.Runtime
	for _, wall := range sandbox.AllWalls() {
		if slices.Contains(built.Walls, wall) {
			s.Enforced = append(s.Enforced, string(wall))
		}
	}
	l := built.Limits
	if l.Disk > 0 && l.Disk < int64(a.check.Limits.Disk) {
		a.warn("The host had room for only %s of the disk limit of %s; free some space, or move the cache with --cache-dir.", text.Size(l.Disk), a.check.Limits.Disk)
	}
	s.Limits = receipt.Limits{
		TimeoutMs: a.check.Limits.Timeout.Std().Milliseconds(), LogBytes: int64(a.check.Limits.Log),
		MemoryBytes: l.Memory, CPUs: l.CPUs, Pids: l.Pids, DiskBytes: l.Disk, ShmBytes: l.Shm, OpenFiles: built.OpenFiles,
	}
	return nil
}
