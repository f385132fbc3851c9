//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/verify-action/internal/testenv"
	"github.com/org/verify-action/internal/testimage"
)

// Each benchmark does its own rounds, so they are run with -benchtime 1x.

type entrant struct {
	name string
	run  func()
}

// race runs the entrants by turns, after one round that warms caches, and reports and returns each one's median in milliseconds.
func race(b *testing.B, rounds int, entrants ...entrant) []float64 {
	times := make([][]float64, len(entrants))
	for range rounds + 1 {
		for i, e := range entrants {
			start := time.Now()
			e.run()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	medians := make([]float64, len(entrants))
	for i, e := range entrants {
		medians[i] = slices.Sorted(slices.Values(times[i][1:]))[rounds/2]
		b.ReportMetric(medians[i], "ms-"+e.name)
		if i > 0 {
			b.ReportMetric(medians[i]/medians[0], e.name+"/"+entrants[0].name)
		}
	}
	return medians
}

// direct runs the binary with nothing of the harness in between, and throws its output away.
func (p *project) direct(args ...string) {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "VERIFY_ACTION_CACHE_DIR=" + p.cache, "DOCKER_CONFIG=/nonexistent"}
	if err := cmd.Run(); err != nil {
		p.t.Fatalf("%v: %v", args, err)
	}
}

func (p *project) runsTrue(name string, flags ...string) entrant {
	return entrant{name, func() { p.direct(slices.Concat([]string{"run", "--image", p.image}, flags, []string{"--", "true"})...) }}
}

func program(b *testing.B, argv ...string) string {
	cmd, stderr := asRoot(argv...), &bytes.Buffer{}
	cmd.Stderr = stderr
	out, err := cmd.Output()
	if err != nil {
		b.Errorf("%v: %v\n%s", argv, err, stderr)
	}
	return strings.TrimSpace(string(out))
}

func likeLimits() []string {
	return strings.Fields("--network none --cap-drop all --security-opt no-new-privileges --read-only --user 10001 --memory 4g --cpus 2 --pids-limit 4096 --ulimit nofile=1024:1024 --ulimit nproc=4096:4096")
}

// podmanTrue runs podman bare, since a namespace around it would be timed too. Its store is its own, and it has no image to fetch.
func podmanTrue(b *testing.B) func() {
	store := tempDir(b)
	podman := []string{testenv.Tool(b, "podman"), "--root", store + "/root", "--runroot", store + "/run", "--tmpdir", store + "/tmp", "--runtime", testenv.Tool(b, "runc"), "--cgroup-manager", "cgroupfs", "--events-backend", "none"}
	b.Cleanup(func() { _ = asRoot("umount", store+"/root/overlay").Run() })
	id := program(b, append(podman, "pull", "-q", "docker-archive:"+testimage.DockerArchive(b, testimage.Plain, base(b)))...)
	return func() {
		program(b, slices.Concat(podman, []string{"run", "--rm", "--pull=never"}, likeLimits(), []string{id, "true"})...)
	}
}

// docker returns the command line of a daemon of the benchmark's own, and an image in it.
func docker(b *testing.B) (cli []string, image string) {
	prefix := startDocker(b)
	cli = append(prefix[len(prefix)-3:], "docker")
	loaded := strings.Fields(program(b, append(cli, "load", "-qi", testimage.DockerArchive(b, testimage.Plain, base(b)))...))
	return slices.Clip(cli), loaded[len(loaded)-1]
}

func BenchmarkTrue(b *testing.B) {
	p, bundle := sandboxed(b).write("file", "").commit(), newProject(b)
	cli, image := docker(b)
	busybox, err := os.ReadFile(testenv.Tool(b, "busybox"))
	must(b, err)
	must(b, os.Chmod(bundle.write("rootfs/bin/true", string(busybox)).path("rootfs/bin/true"), 0o755))
	bundle.write("config.json", `{"ociVersion": "1.0.2", "root": {"path": "rootfs", "readonly": true}, "mounts": [{"destination": "/proc", "type": "proc"}, {"destination": "/dev", "type": "tmpfs"}],
		"process": {"args": ["/bin/true"], "cwd": "/", "user": {"uid": 10001, "gid": 10001}, "noNewPrivileges": true, "capabilities": {}},
		"linux": {"namespaces": [{"type": "pid"}, {"type": "network"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}],
		"resources": {"memory": {"limit": 4294967296}, "cpu": {"quota": 200000, "period": 100000}, "pids": {"limit": 4096}}}}`)
	race(b, 25, p.runsTrue("ours"), entrant{"podman", podmanTrue(b)},
		entrant{"docker", func() {
			program(b, slices.Concat(cli, []string{"run", "--rm", "--pull=never"}, likeLimits(), []string{image, "true"})...)
		}},
		entrant{"runc", func() {
			program(b, "runc", "--root", bundle.path("state"), "run", "--bundle", bundle.dir, filepath.Base(bundle.dir))
		}},
		entrant{"bwrap", func() {
			program(b, testenv.Tool(b, "bwrap"), "--unshare-all", "--ro-bind", bundle.path("rootfs"), "/", "/bin/true")
		}})
}

func BenchmarkFurtherStep(b *testing.B) {
	const steps = 100
	p := sandboxed(b).plan("checks: {main: {steps: [" + strings.Repeat("{argv: ['true']}, ", steps+1) + "]}}")
	cli, image := docker(b)
	id := program(b, slices.Concat(cli, []string{"run", "-d", "--pull=never"}, likeLimits(), []string{image, "sleep", "1000"})...)
	defer program(b, append(cli, "rm", "-f", id)...)
	ms := race(b, 9, p.runsTrue("one"), entrant{"many", func() { p.direct("run") }}, entrant{"exec", func() { program(b, append(cli, "exec", id, "true")...) }})
	b.ReportMetric((ms[1]-ms[0])/steps, "ms-step")
	b.ReportMetric(ms[2]*steps/(ms[1]-ms[0]), "exec/step")
}

func goImage(b *testing.B) string {
	image := filepath.Join(repository, "bin/go-image")
	if _, err := os.Stat(image); err != nil {
		testenv.Missing(b, "`make demo-image` makes the Go image: %v", err)
	}
	return "oci:" + image
}

// BenchmarkColdPull pulls the Go toolchain, as one gzip layer, from a registry on loopback.
func BenchmarkColdPull(b *testing.B) {
	entries, err := testimage.Tree(strings.TrimSpace(program(b, testenv.Tool(b, "go"), "env", "GOROOT")), "go", func(string) bool { return false })
	must(b, err)
	p, layer := sandboxed(b), testimage.NewLayer(b, testimage.Gzip, entries...)
	p.image = testimage.NewRegistry(b).Push(b, "big:1", base(b).With(layer))
	archive := newProject(b).write("layer.tgz", string(layer.Blob)).path("layer.tgz")
	race(b, 3, entrant{"ours", func() { p.cache = tempDir(b); p.runsTrue("").run() }}, entrant{"tar", func() { program(b, "tar", "-xzf", archive, "-C", tempDir(b)) }})
}

func BenchmarkCheckout(b *testing.B) {
	for _, files := range []int{15_000, 150_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			p := sandboxed(b).write(".gitignore", ".verify\n")
			for i := range files {
				p.write(fmt.Sprintf("d%d/f%d", i/100, i), fmt.Sprint(i%1000))
			}
			p.commit()
			// Files that were written a moment ago are hashed again, by us and by git.
			time.Sleep(3 * time.Second)
			race(b, 9, p.runsTrue("ours"), sandboxed(b).commit().runsTrue("empty"), entrant{"status", func() { p.git("status", "--short") }})
		})
	}
}

// BenchmarkBuild compiles a part of Go's own library from nothing.
func BenchmarkBuild(b *testing.B) {
	const build = `GOCACHE=$(mktemp -d) CGO_ENABLED=0 GOFLAGS=-buildvcs=false go build encoding/json`
	p, image := sandboxed(b), goImage(b)
	race(b, 3, entrant{"ours", func() { p.direct("run", "--image", image, "--", "sh", "-c", build) }},
		entrant{"host", func() { program(b, "env", "PATH="+os.Getenv("PATH"), "TMPDIR="+tempDir(b), "sh", "-c", build) }})
}

func BenchmarkOutput(b *testing.B) {
	const flood = "dd if=/dev/zero bs=131072 count=8192"
	p := sandboxed(b)
	args := []string{"run", "--image", p.image, "--", "sh", "-c", flood}
	race(b, 5, entrant{"ours", func() { p.direct(args...) }}, entrant{"pipe", func() { program(b, "sh", "-c", "busybox "+flood+" | cat >/dev/null") }})
	// wait4 would give this process's own peak, which a child inherits. A zombie's status has none.
	r, kib := p.start(args...), 0.0
	for found := true; found; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
		var rest string
		_, rest, found = strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(rest, &kib)
	}
	r.wait().exits(0)
	b.ReportMetric(kib/1024, "MiB-ours")
}

func BenchmarkManyChecks(b *testing.B) {
	const checks = 200
	plan, podman := "checks:\n", podmanTrue(b)
	for i := range checks {
		plan += fmt.Sprintf("  c%d: {steps: [{argv: ['true']}]}\n", i)
	}
	p := sandboxed(b).plan(plan).commit()
	race(b, 1, entrant{"ours", func() { p.direct("run", "--jobs", "2") }}, entrant{"podman", func() {
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for range checks / 2 {
					podman()
				}
			})
		}
		wg.Wait()
	}})
}

func BenchmarkReuse(b *testing.B) {
	race(b, 25, sandboxed(b).write("file", "").commit().runsTrue("ours", "--reuse"), entrant{"podman", podmanTrue(b)})
}
