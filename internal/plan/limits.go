package plan

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"
)

// DefaultLimits are those of a check that sets none.
func DefaultLimits() Limits {
	return Limits{
		Timeout: Duration(10 * time.Minute),
		Memory:  4 * GiB,
		CPUs:    2,
		Pids:    4096,
		Disk:    8 * GiB,
		Shm:     GiB,
		Log:     MiB,
	}
}

// LimitKeys returns the keys of the limits, in the order that docs give them.
func LimitKeys() []string {
	return []string{"timeout", "memory", "cpus", "pids", "disk", "shm", "log"}
}

// Set reads value into the limit named key and marks that limit as chosen.
// After an error, l is unchanged.
func (l *Limits) Set(key, value string) error {
	var err error
	switch key {
	case "timeout":
		err = setWithin(&l.Timeout, value, ParseDuration, Duration(100*time.Millisecond), Duration(7*day))
	case "memory":
		err = setWithin(&l.Memory, value, ParseSize, 8*MiB, 16*TiB)
	case "cpus":
		// The kernel's smallest quota is 1 ms of a 100 ms period.
		err = setWithin(&l.CPUs, value, parseCPUs, 0.01, 1024)
	case "pids":
		// The upper end is the kernel's PID_MAX_LIMIT.
		err = setWithin(&l.Pids, value, parseCount, 1, 1<<22)
	case "disk":
		err = setWithin(&l.Disk, value, ParseSize, 16*MiB, 8*TiB)
	case "shm":
		err = setWithin(&l.Shm, value, ParseSize, 64*KiB, 16*TiB)
	case "log":
		err = setWithin(&l.Log, value, ParseSize, KiB, GiB)
	default:
		return fmt.Errorf("unknown limit %s; %s", quote(key), suggest(key, LimitKeys()))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	// A new slice, since copies of a Limits share the old one.
	l.Chosen = slices.DeleteFunc(LimitKeys(), func(k string) bool { return k != key && !l.IsChosen(k) })
	return nil
}

// IsChosen reports whether the user set the limit named key.
func (l Limits) IsChosen(key string) bool { return slices.Contains(l.Chosen, key) }

func setWithin[T cmp.Ordered](dst *T, text string, parse func(string) (T, error), least, most T) error {
	v, err := parse(text)
	if err != nil {
		return err
	}
	if v < least || v > most {
		return fmt.Errorf("%s is out of range: it must be from %v to %v", quote(text), least, most)
	}
	*dst = v
	return nil
}

// parseCPUs also reads Kubernetes' thousandths, as in 500m.
func parseCPUs(text string) (float64, error) {
	const want = "a number of CPUs such as 2 or 0.5"
	terms, err := splitTerms(text, want)
	if err != nil {
		return 0, err
	}
	t := terms[0]
	if len(terms) > 1 || (t.unit != "" && t.unit != "m") {
		return 0, fmt.Errorf("%s is not %s", quote(text), want)
	}
	if t.unit == "m" {
		t.value.Mul(t.value, big.NewRat(1, 1000))
	}
	cpus, _ := t.value.Float64()
	return cpus, nil
}

func parseCount(text string) (int64, error) {
	const want = "a whole number such as 4096"
	terms, err := splitTerms(text, want)
	if err != nil {
		return 0, err
	}
	t := terms[0]
	if t.unit != "" || !t.value.IsInt() || !t.value.Num().IsInt64() {
		return 0, fmt.Errorf("%s is not %s", quote(text), want)
	}
	// Much of Europe writes a thousand as 1.000.
	if n := len(t.number); n > 4 && t.number[n-4] == '.' {
		return 0, fmt.Errorf("%s is ambiguous: write %s or %[2]s000", quote(text), t.number[:n-4])
	}
	return t.value.Num().Int64(), nil
}
