package format

import (
	"bytes"
	"io"
)

// markSize is how much of a line's start tells which format it belongs to.
const markSize = 64

// marks notes the formats whose lines pass through it. A line reader takes all that follows
// its start, and passes over what it does not know: a second report there must not go unseen.
type marks struct {
	from io.Reader
	line []byte
	seen []Name
}

func (m *marks) Read(p []byte) (int, error) {
	n, err := m.from.Read(p)
	for piece := range bytes.Lines(p[:n]) {
		m.line = append(m.line, piece[:min(len(piece), markSize-len(m.line))]...)
		if piece[len(piece)-1] == '\n' {
			m.endLine()
		}
	}
	return n, err
}

func (m *marks) endLine() {
	starts := func(prefix string) bool { return bytes.HasPrefix(m.line, []byte(prefix)) }
	var name Name
	switch {
	case starts(`{"`) && bytes.Contains(m.line, []byte(`"Action":"`)):
		name = GoTest
	case starts("TAP version "), starts("not ok "):
		name = TAP
	case starts("<testsuite"), starts("<?xml") && bytes.Contains(m.line, []byte("<testsuite")):
		name = JUnit
	}
	if m.line = m.line[:0]; name != "" && len(m.seen) < 2 && (len(m.seen) == 0 || m.seen[0] != name) {
		m.seen = append(m.seen, name)
	}
}

// doubt is set if a report of that format has another beside it. XML may quote anything.
func (m *marks) doubt(read Name) string {
	m.endLine()
	for _, name := range m.seen {
		if name != read && (read == GoTest || read == TAP || read == CTRF || read == SARIF) {
			return "it also holds a " + string(name) + " report, which needs a file or a step of its own"
		}
	}
	return ""
}
