//go:build linux

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/org/verify-action/internal/testimage"
)

// BenchmarkTrue runs `true` in a cached image with us and with podman by turns, under like limits, and reports the medians.
func BenchmarkTrue(b *testing.B) {
	p, run := sandboxed(b).write("file", "").commit(), podman(b)
	id := run("pull", "-q", "docker-archive:"+testimage.DockerArchive(b, testimage.Plain, base(b)))
	var ours, theirs []time.Duration
	for b.Loop() {
		start := time.Now()
		p.run("run", "--image", p.image, "--", "true").exits(0)
		ours = append(ours, time.Since(start))

		start = time.Now()
		run("run", "--rm", "--network", "none", "--cap-drop", "all", "--security-opt", "no-new-privileges", "--read-only", "--user", "10001",
			"--memory", "4g", "--cpus", "2", "--pids-limit", "4096", "--ulimit", "nofile=1024:1024", "--ulimit", "nproc=4096:4096", id, "true")
		theirs = append(theirs, time.Since(start))
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms-ours")
	b.ReportMetric(median(theirs), "ms-podman")
	b.ReportMetric(median(theirs)/median(ours), "times-faster")
}
