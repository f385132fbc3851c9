package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxProblems bounds how many problems one error lists.
const maxProblems = 20

// Position is a place in a plan file. Line and Column count from 1.
type Position struct {
	File         string
	Line, Column int
}

// String gives "file:line", or less if less is known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem is one mistake in a plan file.
type Problem struct {
	At      Position
	Message string
}

func (p Problem) String() string {
	if p.At.Line == 0 {
		return fmt.Sprintf("%s: %s", p.At, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s", p.At, p.At.Column, p.Message)
}

// Error lists the mistakes in a plan file, in the order of the file.
type Error struct {
	Problems []Problem
	// More is true if there were too many to list.
	More bool
}

// Location is where the first mistake is, for an annotation.
func (e *Error) Location() (file string, line int) {
	if len(e.Problems) == 0 {
		return "", 0
	}
	return e.Problems[0].At.File, e.Problems[0].At.Line
}

func (e *Error) Error() string {
	var lines []string
	for _, p := range e.Problems {
		lines = append(lines, p.String())
	}
	if e.More {
		lines = append(lines, "and more; fix these first")
	}
	return strings.Join(lines, "\n")
}

func (e *Error) add(at Position, format string, args ...any) {
	if e.More {
		return
	}
	p := Problem{at, fmt.Sprintf(format, args...)}
	switch {
	case slices.Contains(e.Problems, p):
		// An anchored value is read once for each alias of it.
	case len(e.Problems) == maxProblems:
		e.More = true
	default:
		e.Problems = append(e.Problems, p)
	}
}

func (e *Error) orNil() error {
	if len(e.Problems) == 0 {
		return nil
	}
	slices.SortStableFunc(e.Problems, func(a, b Problem) int {
		return cmp.Or(a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return e
}

func errorAt(at Position, format string, args ...any) error {
	return &Error{Problems: []Problem{{at, fmt.Sprintf(format, args...)}}}
}

// quote makes a user's value safe to print: short, on one line, with no control characters.
func quote(s string) string { return strconv.Quote(clip(s, 80)) }

func clip(s string, runes int) string {
	n := 0
	for i := range s {
		if n++; n == runes && utf8.RuneCountInString(s[i:]) > 1 {
			return s[:i] + "…"
		}
	}
	return s
}

// Nearest returns the valid word that word is most likely a slip for, if any is close.
func Nearest(word string, valid []string) (string, bool) {
	word = strings.ToLower(clip(word, 128))
	best, bestDistance := "", -1
	for _, v := range valid {
		lower := strings.ToLower(v)
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && sameLetters(word, lower) {
			distance = 1
		}
		shorter := min(len(word), len(lower))
		prefix := shorter >= 3 && word[:shorter] == lower[:shorter]
		near := distance <= (max(len(word), len(lower))+1)/3
		if (near || prefix) && (bestDistance < 0 || distance < bestDistance) {
			best, bestDistance = v, distance
		}
	}
	return best, bestDistance >= 0
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// suggest ends a message about a word that is not among the valid ones.
func suggest(word string, valid []string) string {
	if near, ok := Nearest(word, valid); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "choose from " + clip(strings.Join(valid, ", "), 400)
}
