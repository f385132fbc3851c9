package format

import (
	"crypto/sha256"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/org/verify-action/internal/text"
)

const gapMark = "\n…\n"

// normalised makes of what a parser found a Case as its documentation promises.
func normalised(c Case) Case {
	c.Suite, c.Name = boundedName(c.Suite), boundedName(c.Name)
	c.Message = keepStart(strings.TrimSpace(plainText(c.Message)), MaxMessage)
	c.Detail = keepEnds(strings.TrimRight(strings.TrimLeft(plainText(c.Detail), "\n"), " \t\n"), MaxDetail)
	// Part of a path would name some other file.
	if c.File = strings.TrimSpace(plainText(c.File)); len(c.File) > MaxName {
		c.File, c.Line = "", 0
	}
	if c.Line < 0 || c.Line > math.MaxInt32 {
		c.Line = 0
	}
	c.Duration = max(c.Duration, 0)
	c.Flaky = c.Flaky && c.Status == Passed
	return c
}

// boundedName ends a long name with a digest, so that names that differ only past the cut stay apart.
func boundedName(s string) string {
	if s = strings.TrimSpace(plainText(s)); len(s) <= MaxName {
		return s
	}
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%s%x", keepStart(s, MaxName-8), sum[:4])
}

// spelledColour matches colour codes as pytest, CTest, Surefire and others write them, XML having no escape character.
var spelledColour = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:#x1B|\[NON-XML-CHAR-0x1B\]|&(?:amp)?#27;|&#x1[bB];|␛|\x{FFFD})\[[0-9;]*m`)
})

func plainText(s string) string {
	if strings.Contains(s, "1B") || strings.Contains(s, ";[") || strings.Contains(s, "␛[") || strings.Contains(s, "\uFFFD[") {
		s = spelledColour().ReplaceAllString(s, "")
	}
	for i := range len(s) {
		if b := s[i]; b > '~' || b < ' ' && b != '\n' && b != '\t' {
			var f text.Filter
			return string(f.End(f.Append(nil, []byte(s))))
		}
	}
	return s
}

func keepStart(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := limit - len("…")
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

func keepEnds(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := (limit - len(gapMark)) / 2
	return joinEnds(s[:half], s[len(s)-half:])
}

// joinEnds cuts between lines where it can: half of a stack frame would name the wrong line.
func joinEnds(start, end string) string {
	if i := strings.LastIndexByte(start, '\n'); i > len(start)/2 {
		start = start[:i]
	}
	if i := strings.IndexByte(end, '\n'); i >= 0 && i < len(end)/2 {
		end = end[i+1:]
	}
	return strings.ToValidUTF8(start+gapMark+end, "")
}
