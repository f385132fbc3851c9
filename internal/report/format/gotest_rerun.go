package format

import "strings"

// goTestHeldBytes bounds the failures that wait for a rerun. Past it they are final, which errs towards failing.
const goTestHeldBytes = 8 << 20

type goTestKey struct{ pkg, test string }

// goTestHistory is how a test that failed has fared since. Runs are numbered in the order that they start.
type goTestHistory struct {
	firstFailed, lastFailed, passed int
}

type goTestFailure struct {
	Case
	history *goTestHistory
}

// goTestResults holds failures back until the report ends, because a later run of their package may pass them.
type goTestResults struct {
	emit      Emit
	held      []*goTestFailure
	histories map[goTestKey]*goTestHistory
	// roots has the first run in which a top-level test, or one below it, failed.
	roots map[goTestKey]int
	// whole are the runs that also had tests which never failed. Those are no retry, but perhaps other flags.
	whole map[int]bool
	bytes int
}

func goTestRoot(c *Case) goTestKey {
	root, _, _ := strings.Cut(c.Name, "/")
	return goTestKey{c.Suite, root}
}

// add takes a result of the given run. One that is not counted, a parent's, still bears on an earlier failure.
func (g *goTestResults) add(c Case, run int, counted bool) (*goTestFailure, error) {
	if g.bytes > goTestHeldBytes {
		if err := g.flush(); err != nil {
			return nil, err
		}
	}
	key := goTestKey{c.Suite, c.Name}
	history := g.histories[key]
	if history != nil && run > history.firstFailed {
		if c.Status == Failed {
			history.lastFailed = run
		} else if c.Status == Passed && run > history.lastFailed {
			history.passed = run
		}
		return nil, nil
	}
	if !counted {
		return nil, nil
	}
	if c.Status != Failed {
		// Rerunning a whole top-level test repeats the subtests that had passed.
		if first, ok := g.roots[goTestRoot(&c)]; ok && run > first {
			return nil, nil
		}
		if len(g.held) > 0 {
			g.whole[run] = true
			g.bytes++
		}
		return nil, g.emit(c)
	}
	// A crash kept other tests from running, and no rerun makes up for that.
	if history == nil && c.Kind == Test {
		history = &goTestHistory{firstFailed: run, lastFailed: run}
		g.histories[key] = history
		if _, ok := g.roots[goTestRoot(&c)]; !ok {
			g.roots[goTestRoot(&c)] = run
		}
	}
	failure := &goTestFailure{c, history}
	g.held = append(g.held, failure)
	g.bytes += linesWeight(&c)
	return failure, nil
}

func (g *goTestResults) flush() error {
	for _, failure := range g.held {
		if h := failure.history; failure.Kind == Test && h.passed > h.lastFailed && !g.whole[h.passed] {
			failure.Status, failure.Flaky = Passed, true
		}
		if err := g.emit(failure.Case); err != nil {
			return err
		}
		failure.Case = Case{}
	}
	g.held, g.bytes = nil, 0
	clear(g.histories)
	clear(g.roots)
	clear(g.whole)
	return nil
}
