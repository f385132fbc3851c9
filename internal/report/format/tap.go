package format

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
)

const tapMaxDepth = 64

// tapReader reads one TAP document after another, and what prove prints around them.
type tapReader struct {
	emit   Emit
	err    error
	doubt  string
	levels []*tapLevel
	// point is the last one read, while diagnostics for it may still follow.
	point     *tapPoint
	comments  linesText
	held      []tapHeld
	heldBytes int
	// certain is set once the document has more to show for itself than lines that start with "ok".
	certain               bool
	seen, proving         bool
	failed, claimsFailure bool
}

func readTAP(r *bufio.Reader, emit Emit) (Summary, error) {
	t := tapReader{emit: emit, levels: []*tapLevel{{}}}
	if err := linesEach(r, func(line []byte) error { t.line(string(line)); return t.err }); err != nil {
		return Summary{Format: TAP}, err
	}
	if p := t.point; p != nil && p.yaml != nil && !p.yaml.closed {
		t.suspect("it ends inside a YAML block")
	}
	t.endDocument()
	if t.proving {
		t.suspect("it ends before prove's result")
	}
	if t.claimsFailure && !t.failed {
		t.suspect("its summary claims a failure that no test shows")
	}
	if !t.seen {
		return Summary{}, ErrUnknown
	}
	return Summary{Format: TAP, Doubt: t.doubt}, t.err
}

func (t *tapReader) suspect(doubt string) { t.doubt = cmp.Or(t.doubt, doubt) }

func (t *tapReader) line(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	text = strings.TrimRight(text, " \t")
	if t.yaml(line, text, indent) || text == "" {
		return
	}
	depth := (indent + 3) / 4
	if p := tapParsePoint(text); p != nil {
		t.takePoint(p, depth)
	} else if n, ok := tapPlan(text); ok {
		t.takePlan(n, depth)
	} else if comment, ok := strings.CutPrefix(text, "#"); ok {
		t.comment(strings.TrimPrefix(comment, " "), depth)
	} else if reason, ok := tapBailOut(text); ok {
		t.bailOut(reason)
	} else if text == "{" && t.point != nil && t.point.depth == depth {
		t.point.brace = true
	} else if text == "}" && depth+1 < len(t.levels) && t.levels[depth+1].opener != nil {
		t.settle(depth)
		t.closeBelow(depth)
	} else if indent == 0 && tapVersion(text) {
		if root := t.levels[0]; root.count > 0 || root.planned || t.point != nil || len(t.levels) > 1 {
			t.endDocument()
		}
		t.certain = true
	} else if indent == 0 {
		t.prove(text)
	}
}

// yaml takes the line if it belongs to the last point's block.
func (t *tapReader) yaml(line, text string, indent int) bool {
	p := t.point
	switch {
	case p == nil:
		return false
	case p.yaml == nil:
		if text == "---" {
			p.yaml = &tapYAML{indent: indent, keyIndent: -1}
		}
		return p.yaml != nil
	case p.yaml.closed:
		return false
	case text == "..." && indent <= p.yaml.indent:
		p.yaml.closed = true
	case text != "" && (indent < p.yaml.indent || indent <= 4*p.depth && tapParsePoint(text) != nil):
		// A block that was never closed must not swallow the tests after it.
		p.yaml.closed = true
		return false
	default:
		p.yaml.add(line, indent)
	}
	return true
}

// settle records the last point, now that a line at the given depth has followed it. It is false if that is too deep.
func (t *tapReader) settle(depth int) bool {
	if depth > tapMaxDepth {
		t.err = fmt.Errorf("subtests are nested more than %d levels deep", tapMaxDepth)
		return false
	}
	p := t.point
	t.point = nil
	switch {
	case p == nil:
	case p.brace && depth > p.depth && len(t.levels) <= p.depth+1:
		p.name = strings.TrimSpace(strings.TrimSuffix(p.name, "{"))
		child := t.level(p.depth + 1)
		child.opener, child.title = p, p.name
	default:
		t.record(p)
	}
	return true
}

func (t *tapReader) takePoint(p *tapPoint, depth int) {
	if !t.settle(depth) {
		return
	}
	if depth+1 < len(t.levels) && t.levels[depth+1].opener != nil {
		t.closeBelow(depth)
	}
	level := t.level(depth)
	if p.ok && p.number == 0 && (level.numbered || level.complete() || depth > 0 && t.levels[0].complete()) {
		// This is other output, or prove's verdict on a file.
		return
	}
	if depth == 0 && p.number == 1 && (level.complete() || !t.certain && level.count > 0) {
		t.endDocument()
		level = t.levels[0]
	}
	level.numbered = level.numbered || p.number > 0
	t.certain = t.certain || p.number > 0 || !p.ok
	p.depth, p.brace = depth, p.brace && level.announced != p.name
	if !p.ok {
		p.before = t.comments.String()
	}
	t.point, t.comments = p, linesText{}
}

func (t *tapReader) takePlan(n, depth int) {
	if !t.settle(depth) {
		return
	}
	t.closeBelow(depth)
	if level := t.level(depth); depth == 0 && (level.planned || !t.certain && level.count > 0 && level.count != n && level.count < 3) {
		// A second plan starts a document, and so does one after a stray "ok" or two.
		t.endDocument()
	}
	level := t.level(depth)
	level.plan, level.planned, t.certain = n, true, true
}

func (t *tapReader) comment(text string, depth int) {
	if title, ok := strings.CutPrefix(text, "Subtest: "); ok {
		if t.settle(depth) {
			level := t.level(depth)
			level.announced, t.certain = tapUnescape(linesClip(title, MaxName)), true
			if depth > 0 && level.count == 0 {
				// Older producers indent the comment along with the subtests that it names.
				level.title = cmp.Or(level.title, level.announced)
			}
		}
		return
	}
	if word, n, _ := strings.Cut(text, " "); (word == "fail" || word == "cancelled") && t.levels[0].complete() {
		n = strings.TrimSpace(n)
		t.claimsFailure = t.claimsFailure || n != "0" && n != "" && strings.Trim(n, "0123456789") == ""
	}
	if p := t.point; p != nil && !p.ok && p.yaml == nil {
		p.after.addLine(text)
	} else {
		t.comments.addLine(text)
	}
}

func (t *tapReader) bailOut(reason string) {
	t.settle(0)
	t.certain = true
	t.suspect(linesJoin(": ", "the run bailed out", reason))
	t.flush()
	if !t.failed {
		c := Case{Name: "Bail out!", Status: Failed, Kind: Crash, Message: cmp.Or(reason, "the run bailed out")}
		t.hold(tapHeld{Case: c, level: t.levels[len(t.levels)-1]})
		t.flush()
	}
}

func (t *tapReader) endDocument() {
	t.settle(0)
	if t.certain {
		t.seen = true
		t.closeBelow(0)
		t.checkPlan(t.levels[0])
		t.flush()
	}
	t.levels, t.held, t.heldBytes, t.certain = []*tapLevel{{}}, nil, 0, false
}
