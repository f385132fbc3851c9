package format

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// goTestOpenBytes bounds the tests and packages that are under way at once: about 100,000.
	goTestOpenBytes = 24 << 20
	// goTestOutputBytes bounds their output. Past it, more is dropped until some of them end.
	goTestOutputBytes = 12 << 20
	goTestEntryBytes  = 192
)

// goTestBuild is what the compiler said of a package.
type goTestBuild struct {
	output          linesText
	failed, claimed bool
}

type goTestReader struct {
	results  goTestResults
	packages map[string]*goTestPackage
	builds   map[string]*goTestBuild
	// building takes lines that are not events, which is how Go before 1.24 prints the compiler's output.
	building     *goTestBuild
	serial       int
	open, output int
	seen         bool
	doubt        string
}

func readGoTest(r *bufio.Reader, emit Emit) (Summary, error) {
	g := goTestReader{
		results:  goTestResults{emit: emit, histories: map[goTestKey]*goTestHistory{}, roots: map[goTestKey]int{}, whole: map[int]bool{}},
		packages: map[string]*goTestPackage{},
		builds:   map[string]*goTestBuild{},
	}
	err := linesEach(r, g.line)
	if err == nil {
		err = g.finish()
	}
	return Summary{Format: GoTest, Doubt: g.doubt}, err
}

func (g *goTestReader) line(line []byte) error {
	if g.open > goTestOpenBytes {
		return errors.New("too many tests are under way at once (the limit is about 100,000); split the run into several reports")
	}
	event, ok, damaged := goTestParse(line)
	switch {
	case ok:
		g.seen = true
		return g.event(&event)
	case !damaged:
		return g.text(string(line))
	case len(line) < linesMax/2 || !strings.Contains(string(line[:256]), `"Action":"output"`):
		// Only an overlong piece of output can be lost without harm.
		g.doubt = cmp.Or(g.doubt, "an event in it is cut short or damaged")
	}
	return nil
}

func (g *goTestReader) text(line string) error {
	if name, ok := goTestUnbuilt(line); ok {
		g.seen, g.building = true, nil
		p := g.pkg(strings.Clone(name))
		p.unbuilt = true
		return g.endPackage(p, &goTestEvent{Action: "fail"})
	}
	if heading, ok := strings.CutPrefix(line, "# "); ok {
		name, _, _ := strings.Cut(heading, " ")
		g.building = nil
		// Any program may print such lines, so they must not use up the limit.
		if g.open < goTestOpenBytes/16 {
			g.building = g.build(linesClip(strings.TrimSuffix(name, "_test"), MaxName))
		}
	}
	if g.building != nil {
		g.keep(&g.building.output, line+"\n")
	}
	return nil
}

func (g *goTestReader) event(e *goTestEvent) error {
	switch e.Action {
	case "build-output":
		g.keep(&g.build(e.ImportPath).output, e.Output)
	case "build-fail":
		g.build(e.ImportPath).failed = true
	case "start":
		if p := g.packages[e.Package]; p != nil {
			if err := g.abandon(p); err != nil {
				return err
			}
		}
		g.pkg(e.Package)
	case "run":
		return g.startTest(g.pkg(e.Package), e.Test)
	case "output":
		return g.print(g.pkg(e.Package), e)
	case "pass", "fail", "skip":
		if e.Test == "" {
			return g.endPackage(g.pkg(e.Package), e)
		}
		return g.endTest(g.pkg(e.Package), e)
	}
	return nil
}

func (g *goTestReader) pkg(name string) *goTestPackage {
	p := g.packages[name]
	if p == nil {
		g.serial++
		g.open += 4*goTestEntryBytes + len(name)
		p = &goTestPackage{name: name, run: g.serial, tests: map[string]*goTestRunning{}}
		g.packages[name] = p
	}
	return p
}

func (g *goTestReader) build(name string) *goTestBuild {
	b := g.builds[name]
	if b == nil {
		g.open += goTestEntryBytes + len(name)
		b = &goTestBuild{}
		g.builds[name] = b
	}
	return b
}

func (g *goTestReader) keep(text *linesText, output string) {
	// The framing of many paused tests must not crowd out what a failing one says.
	if g.output > goTestOutputBytes || g.output > goTestOutputBytes/4 && strings.HasPrefix(output, "=== ") {
		return
	}
	g.output -= text.size()
	text.add(output)
	g.output += text.size()
}

func (g *goTestReader) abandon(p *goTestPackage) error {
	g.doubt = cmp.Or(g.doubt, fmt.Sprintf("it has no result for the package %q", linesClip(p.name, MaxName)))
	return g.endPackage(p, &goTestEvent{})
}

func (g *goTestReader) finish() error {
	if !g.seen {
		return ErrUnknown
	}
	for _, p := range slices.SortedFunc(maps.Values(g.packages), func(a, b *goTestPackage) int { return a.run - b.run }) {
		if err := g.abandon(p); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.builds)) {
		if b := g.builds[name]; b.failed && !b.claimed {
			path, _, _ := strings.Cut(name, " ")
			if _, err := g.results.add(goTestUnloadable(path, b.output.String()), 0, true); err != nil {
				return err
			}
		}
	}
	return g.results.flush()
}
