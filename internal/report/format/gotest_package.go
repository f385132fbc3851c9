package format

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// goTestMaxDepth is how many levels of a name are searched for its parents.
const goTestMaxDepth = 64

// goTestPackage is one run of a package's tests.
type goTestPackage struct {
	name   string
	run    int
	tests  map[string]*goTestRunning
	output linesText
	// benchmarks are those under way, outermost first. One that passes has no event to say so.
	benchmarks      []string
	failed, unbuilt bool
}

type goTestRunning struct {
	name                  string
	serial                int
	output                linesText
	hasChild, childFailed bool
	lastFailure           *goTestFailure
	// exited is set if the last that the test printed is the package's "ok".
	exited bool
}

// parents visits the running tests that the named one is below.
func (p *goTestPackage) parents(name string, visit func(*goTestRunning)) {
	for end, depth := 0, 0; depth < goTestMaxDepth; depth++ {
		i := strings.IndexByte(name[end:], '/')
		if i < 0 {
			return
		}
		if parent := p.tests[name[:end+i]]; parent != nil {
			visit(parent)
		}
		end += i + 1
	}
}

func (g *goTestReader) startTest(p *goTestPackage, name string) error {
	if err := g.endBenchmarks(p, name); err != nil || name == "" || p.tests[name] != nil {
		return err
	}
	g.serial++
	g.open += goTestEntryBytes + len(name)
	p.tests[name] = &goTestRunning{name: name, serial: g.serial}
	p.parents(name, func(parent *goTestRunning) { parent.hasChild = true })
	if strings.HasPrefix(name, "Benchmark") {
		p.benchmarks = append(p.benchmarks, name)
	}
	return nil
}

// endBenchmarks passes the benchmarks that must be over if next is starting, since they run one at a time.
func (g *goTestReader) endBenchmarks(p *goTestPackage, next string) error {
	for len(p.benchmarks) > 0 {
		name := p.benchmarks[len(p.benchmarks)-1]
		if strings.HasPrefix(next, name+"/") {
			break
		}
		p.benchmarks = p.benchmarks[:len(p.benchmarks)-1]
		if t := p.tests[name]; t != nil {
			if err := g.settle(p, t, Case{Status: Passed}); err != nil {
				return err
			}
		}
	}
	return nil
}

// find returns a running test. A benchmark's result has the number of processors after its name.
func (p *goTestPackage) find(name string) *goTestRunning {
	if t := p.tests[name]; t != nil || !strings.HasPrefix(name, "Benchmark") {
		return t
	}
	return p.tests[strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "-")]
}

func (g *goTestReader) print(p *goTestPackage, e *goTestEvent) error {
	if t := p.find(e.Test); t != nil {
		g.keep(&t.output, e.Output)
		t.exited = strings.Contains(e.Output, "ok  \t"+p.name+"\t")
		return nil
	}
	g.keep(&p.output, e.Output)
	if _, ok := goTestUnbuilt(e.Output); ok {
		p.unbuilt = true
	}
	if e.Output == "PASS\n" || e.Output == "FAIL\n" {
		return g.endBenchmarks(p, "")
	}
	return nil
}

func (g *goTestReader) endTest(p *goTestPackage, e *goTestEvent) error {
	t := p.find(e.Test)
	if t == nil {
		if err := g.startTest(p, e.Test); err != nil {
			return err
		}
		t = p.tests[e.Test]
	}
	if t.exited && e.Action == "pass" {
		// When the process exits with 0 in the middle of a test, go test gives that test the package's result.
		return g.endPackage(p, e)
	}
	c := Case{Status: Passed, Duration: linesDuration(e.Elapsed, time.Second)}
	switch e.Action {
	case "skip":
		c.Status, c.Message = Skipped, goTestMessage(t.output.String())
	case "fail":
		c.Status, c.Detail = Failed, t.output.String()
		c.Message = goTestMessage(c.Detail)
		// A subtest's panic is printed after its parent's result.
		if f := t.lastFailure; f != nil && len(f.Detail) < MaxDetail && strings.Contains(c.Detail, "\npanic: ") {
			f.Message, f.Detail = linesJoin("\n", f.Message, c.Message), linesJoin("\n", f.Detail, c.Detail)
			g.results.bytes += linesWeight(&c)
		}
	}
	return g.settle(p, t, c)
}

// settle ends a test. A parent counts only if it failed and nothing below it did.
func (g *goTestReader) settle(p *goTestPackage, t *goTestRunning, c Case) error {
	delete(p.tests, t.name)
	g.open -= goTestEntryBytes + len(t.name)
	g.output -= t.output.size()
	c.Suite, c.Name = p.name, t.name
	failure, err := g.results.add(c, p.run, !t.childFailed && (!t.hasChild || c.Status == Failed))
	if c.Status == Failed {
		p.failed = true
		p.parents(t.name, func(parent *goTestRunning) {
			parent.childFailed, parent.lastFailure = true, cmp.Or(failure, parent.lastFailure)
		})
	}
	return err
}

func (g *goTestReader) endPackage(p *goTestPackage, e *goTestEvent) error {
	delete(g.packages, p.name)
	g.open -= 4*goTestEntryBytes + len(p.name)
	g.output -= p.output.size()
	output := p.output.String()
	if err := g.endUnfinished(p, output); err != nil || e.Action != "fail" || p.failed {
		return err
	}
	c := Case{
		Suite: p.name, Name: p.name, Status: Failed, Kind: Crash, Duration: linesDuration(e.Elapsed, time.Second),
		Message: cmp.Or(goTestMessage(output), "the package failed outside any test"), Detail: output,
	}
	if p.unbuilt || e.FailedBuild != "" {
		if b := g.builds[cmp.Or(e.FailedBuild, p.name)]; b != nil {
			b.claimed, output = true, b.output.String()
		}
		c = goTestUnloadable(p.name, output)
	}
	_, err := g.results.add(c, 0, true)
	return err
}

func (g *goTestReader) endUnfinished(p *goTestPackage, packageOutput string) error {
	tests := slices.SortedFunc(maps.Values(p.tests), func(a, b *goTestRunning) int { return a.serial - b.serial })
	for _, t := range tests {
		p.parents(t.name, func(parent *goTestRunning) { parent.childFailed = true })
	}
	for _, t := range tests {
		output := t.output.String()
		c := Case{
			Status: Failed, Kind: Crash, Detail: linesJoin("\n", output, packageOutput),
			Message: linesJoin(": ", "the test never finished", goTestMessage(output)),
		}
		if err := g.settle(p, t, c); err != nil {
			return err
		}
		// Once is enough, and thousands of tests may have been waiting.
		if !t.childFailed {
			packageOutput = ""
		}
	}
	return nil
}

func goTestUnloadable(name, output string) Case {
	errs := output
	for strings.HasPrefix(errs, "# ") {
		_, errs, _ = strings.Cut(errs, "\n")
	}
	return Case{
		Suite: name, Name: name, Status: Failed, Kind: Unloadable,
		Message: cmp.Or(goTestMessage(errs), "the package did not build"), Detail: output,
	}
}
