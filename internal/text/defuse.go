package text

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Cursor is how far one reader of a log has come in its line. The zero value is a line's start.
type Cursor struct {
	midLine bool
	lead    lead
	// hashes counts the "#" just seen, up to two; it stays two through the letters that follow them.
	hashes uint8
	named  bool
}

// lead is what a line has held so far, white space aside.
type lead uint8

const (
	leadNothing lead = iota
	leadColon
	leadOther
)

// MidLine reports whether the last line lacks its line feed.
func (c *Cursor) MidLine() bool { return c.midLine }

// Defuse adds a Filter's output p to dst, with a space inside anything that a
// CI system would obey: "::" at a line's start (GitHub), and "##[" or
// "##word[" anywhere (GitHub, Azure Pipelines, TeamCity).
//
// It takes one Cursor for each way in which p may be read. Two streams that a
// shell may join with 2>&1 have one each and share a third, or each could
// supply half of a command.
func Defuse(dst, p []byte, cursors ...*Cursor) []byte {
	for len(p) > 0 {
		r, size := utf8.DecodeRune(p)
		if r == esc {
			// Look through colours: something downstream may strip them.
			size = max(1, bytes.IndexByte(p, 'm')+1)
		} else {
			if completesCommand(r, cursors) {
				dst = append(dst, ' ')
				advance(' ', cursors)
			}
			advance(r, cursors)
		}
		dst = append(dst, p[:size]...)
		p = p[size:]
	}
	return dst
}

func completesCommand(r rune, cursors []*Cursor) bool {
	for _, c := range cursors {
		if (r == ':' && c.lead == leadColon) || (r == '[' && c.hashes == 2) {
			return true
		}
	}
	return false
}

func advance(r rune, cursors []*Cursor) {
	for _, c := range cursors {
		c.advance(r)
	}
}

func (c *Cursor) advance(r rune) {
	if r == '\n' {
		*c = Cursor{}
		return
	}
	c.midLine = true
	// GitHub's runner compares by culture, which skips such characters.
	if r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Mn) {
		return
	}

	switch {
	case c.lead == leadNothing && r == ':':
		c.lead = leadColon
	case c.lead != leadNothing || !unicode.IsSpace(r):
		c.lead = leadOther
	}

	switch {
	case r == '#' && c.named:
		c.hashes, c.named = 1, false
	case r == '#':
		c.hashes = min(c.hashes+1, 2)
	case c.hashes == 2 && r < utf8.RuneSelf && unicode.IsLetter(r):
		c.named = true
	default:
		c.hashes, c.named = 0, false
	}
}
