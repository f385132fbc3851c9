package format

import (
	"cmp"
	"fmt"
	"strings"
)

// tapHeldBytes bounds the cases that wait for their parents' lines. Past it they go by the titles announced so far.
const tapHeldBytes = 12 << 20

// tapLevel is a document, or the subtests of one test.
type tapLevel struct {
	parent      *tapLevel
	title, file string
	// announced is the title that a "# Subtest" comment gave the next point.
	announced string
	// opener is the parent's point, where that comes before its subtests.
	opener            *tapPoint
	plan, count       int
	planned, numbered bool
	failed, todo      bool
	// cause is the parent's own failure, which explains the subtests that it cancelled.
	cause *Case
}

type tapHeld struct {
	Case
	level     *tapLevel
	cancelled bool
}

func (l *tapLevel) complete() bool { return l.planned && l.count >= l.plan }

// level returns the level at a depth, opening those that lead to it.
func (t *tapReader) level(depth int) *tapLevel {
	for len(t.levels) <= depth {
		parent := t.levels[len(t.levels)-1]
		t.levels = append(t.levels, &tapLevel{parent: parent, title: parent.announced})
	}
	return t.levels[depth]
}

// closeBelow ends the levels deeper than depth, which have no point of a parent to come.
func (t *tapReader) closeBelow(depth int) {
	for len(t.levels) > depth+1 {
		last := t.levels[len(t.levels)-1]
		if p := last.opener; p != nil {
			last.opener = nil
			t.record(p)
			continue
		}
		if last.count > 0 || last.plan > 0 {
			t.suspect("the subtests" + tapOf(last) + " have no result line after them")
		}
		last.parent.failed = last.parent.failed || last.failed
		t.levels = t.levels[:len(t.levels)-1]
	}
}

// record counts a point whose diagnostics are all read, and closes its subtests.
func (t *tapReader) record(p *tapPoint) {
	t.closeBelow(p.depth + 1)
	level := t.level(p.depth)
	level.count++
	level.announced = ""
	c := p.toCase(level.count)
	counted := c.Status == Failed || p.yaml.get("type") != "suite" && !p.isNodeFile()
	if len(t.levels) > p.depth+1 {
		child := t.levels[p.depth+1]
		t.levels = t.levels[:p.depth+1]
		child.title, child.todo = cmp.Or(strings.TrimPrefix(p.name, "Subtest: "), child.title), p.todo
		if p.isNodeFile() {
			child.file = p.name
		}
		if child.count > 0 {
			counted = c.Status == Failed && !child.failed
			if c.Kind == Unloadable {
				c.Kind = Crash
			}
		}
		if child.failed && !p.todo {
			level.failed, child.cause = true, &c
			t.heldBytes += linesWeight(&c)
		}
		t.heldBytes += 128 + len(child.title)
		if c.Status == Passed && child.planned {
			t.checkPlan(child)
		}
	}
	if counted {
		t.hold(tapHeld{c, level, p.yaml.get("failureType") == "cancelledByParent"})
	}
	if p.depth == 0 && t.certain || t.heldBytes > tapHeldBytes {
		t.flush()
	}
}

func (t *tapReader) hold(h tapHeld) {
	h.level.failed = h.level.failed || h.Status == Failed
	t.held = append(t.held, h)
	t.heldBytes += linesWeight(&h.Case)
}

func (t *tapReader) flush() {
	for _, h := range t.held {
		for l := h.level; l != nil; l = l.parent {
			h.Suite, h.File = linesJoin(" > ", l.title, h.Suite), cmp.Or(h.File, l.file)
			h.Suite = h.Suite[:min(len(h.Suite), 2*MaxName)]
			if l.todo && h.Status == Failed {
				h.Status = Skipped
			}
			if h.cancelled && l.cause != nil {
				h.Message, h.Detail = linesJoin("\n", h.Message, l.cause.Message), linesJoin("\n", h.Detail, l.cause.Detail)
				h.cancelled = false
			}
		}
		t.failed = t.failed || h.Status == Failed
		if t.err == nil {
			t.err = t.emit(h.Case)
		}
	}
	clear(t.held)
	t.held, t.heldBytes = t.held[:0], 0
}

func (t *tapReader) checkPlan(l *tapLevel) {
	if !l.planned {
		t.suspect("the plan" + tapOf(l) + " is missing, so tests may not have run")
	} else if l.plan != l.count {
		t.suspect(fmt.Sprintf("the plan%s is for %d tests but %d ran", tapOf(l), l.plan, l.count))
	}
}

func tapOf(l *tapLevel) string {
	if l.title == "" {
		return ""
	}
	return fmt.Sprintf(" of %q", l.title)
}
