package report

import (
	"slices"
	"strings"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/report/format"
	"github.com/org/verify-action/internal/text"
)

// Bounds on a message in bytes: at first, and once half of a listing's bytes are spent.
const (
	maxMessage   = 4 << 10
	shortMessage = 256
)

// listing keeps the first cases of one kind, within a number and a size as JSON.
type listing struct{ room, bytes, spent int }

func (l *listing) add(list []receipt.TestCase, t receipt.TestCase) []receipt.TestCase {
	if l.room == 0 {
		return list
	}
	if l.spent > l.bytes/2 {
		t.Message = text.Block(t.Message, shortMessage)
	}
	// Every case that is still to come keeps room for its name and place.
	if l.spent+l.room*shortMessage > l.bytes {
		t.Message = text.Line(t.Message, shortMessage/4)
	}
	l.room--
	if l.spent += len(encoded(t)); l.spent > l.bytes {
		l.room = 0
	}
	return append(list, t)
}

// message is what a reader needs of a case: its message, and what its detail adds.
func message(c format.Case) string {
	if c.Status == format.Skipped || c.Detail == "" {
		return text.Block(c.Message, maxMessage)
	}
	detail := withoutLibraryFrames(c.Detail)
	if slices.Equal(strings.Fields(detail), strings.Fields(c.Message)) {
		return text.Block(c.Message, maxMessage)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(detail), "\n")
	if c.Message == "" || strings.Contains(first, c.Message) || strings.HasPrefix(strings.TrimSpace(detail), c.Message) {
		return ends(detail, maxMessage)
	}
	lead := text.Block(c.Message, maxMessage/2)
	if strings.Contains(lead, strings.TrimSpace(detail)) {
		return lead
	}
	return lead + "\n\n" + ends(detail, maxMessage-len(lead)-2)
}

// ends keeps both ends of a long text: Java says what happened first, and Python last.
func ends(s string, limit int) string {
	if len(s) <= limit {
		return text.Block(s, limit)
	}
	return text.Block(s[:limit], limit/2-1) + "\n" + text.Tail(s[len(s)-limit:], limit/2)
}

func withoutLibraryFrames(detail string) string {
	var kept strings.Builder
	for line := range strings.Lines(detail) {
		if !isLibraryFrame(strings.TrimSpace(line)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func isLibraryFrame(line string) bool {
	// Go's own framing of a test's output.
	for _, prefix := range [...]string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "--- FAIL: "} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	frame, ok := strings.CutPrefix(line, "at ")
	if !ok {
		return false
	}
	for _, prefix := range [...]string{"node:", "java.", "jdk.", "sun.reflect.", "org.junit.", "org.testng.", "org.gradle.", "org.apache.maven.", "System.Reflection.", "System.Runtime"} {
		if strings.HasPrefix(frame, prefix) {
			return true
		}
	}
	return strings.Contains(frame, "(node:") || strings.Contains(frame, "node_modules/")
}
