package sandbox

import "testing"

func TestCgroupCountersTellOurLimitFromTheHosts(t *testing.T) {
	for name, c := range map[string]struct {
		unified bool
		files   map[string]string
		want    Counters
	}{
		"v2, ours":   {true, map[string]string{"memory.events": "max 9\noom 1\noom_kill 2\n", "pids.events": "max 3\n"}, Counters{OOMKills: 2, ForksRefused: 3}},
		"v2, host's": {true, map[string]string{"memory.events": "max 0\noom 0\noom_kill 1\n", "cpu.stat": "usage_usec 5\n"}, Counters{HostOOMKills: 1, CPUNanos: 5000}},
		"v1, ours": {false, map[string]string{"memory.oom_control": "oom_kill_disable 0\noom_kill 1\n", "memory.limit_in_bytes": "67108864\n", "memory.max_usage_in_bytes": "67108864\n"},
			Counters{OOMKills: 1, PeakMemoryBytes: 64 << 20}},
		"v1, host's": {false, map[string]string{"memory.oom_control": "oom_kill 1\n", "memory.limit_in_bytes": "4294967296\n", "memory.max_usage_in_bytes": "67108864\n"},
			Counters{HostOOMKills: 1, PeakMemoryBytes: 64 << 20}},
	} {
		if got := CgroupCounters(c.unified, func(_, file string) []byte { return []byte(c.files[file]) }); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
