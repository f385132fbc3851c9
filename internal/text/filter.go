package text

import (
	"unicode"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07

	// Reset ends every colour and style.
	Reset = "\x1b[0m"

	// maxParameters fits a 24-bit foreground, background and underline at once.
	maxParameters = 64
	// maxSequence is how much an escape that never ends can swallow.
	maxSequence = 4096
)

type state uint8

const (
	inText         state = iota
	inEscape             // after ESC
	inIntermediate       // after ESC and a byte such as "(", which takes one more
	inControl            // after ESC [
	inString             // after ESC ] and its kin, which run to BEL or ESC \
)

// Filter cleans one stream in constant memory. Its output is valid UTF-8 with
// no control character but tab and line feed, and does not depend on where the
// stream was cut into chunks. CRLF and a lone CR become a line feed, so nothing
// can be overwritten. The zero value is ready for use.
//
// A Filter does not stop CI commands: pass its output through Defuse.
type Filter struct {
	// Color lets ANSI colours and styles (SGR) pass. No other escape ever does.
	Color bool

	partial    [utf8.UTFMax]byte // the start of a character that a chunk's end cut
	partialLen int

	state      state
	parameters [maxParameters]byte
	length     int  // of the escape so far
	numeric    bool // the escape may still be a colour

	styled  bool
	midLine bool
	afterCR bool // a CR has ended the line, so its LF must not end another
}

// Append adds the harmless form of p to dst. Characters and colours are only ever added whole.
func (f *Filter) Append(dst, p []byte) []byte {
	for f.partialLen > 0 && len(p) > 0 {
		f.partial[f.partialLen] = p[0]
		p = p[1:]
		held := f.partial
		dst = f.decode(dst, held[:f.partialLen+1])
	}
	if len(p) == 0 {
		return dst
	}
	return f.decode(dst, p)
}

// End adds what ends the stream: a mark for a cut character, and Reset if a
// colour is on. The Filter can then take a new stream.
func (f *Filter) End(dst []byte) []byte {
	for range f.partialLen {
		dst = f.next(dst, utf8.RuneError)
	}
	dst = f.Unstyle(dst)
	*f = Filter{Color: f.Color}
	return dst
}

// Unstyle adds Reset if a colour is on, for a caller that interrupts the stream with words of its own.
func (f *Filter) Unstyle(dst []byte) []byte {
	if f.styled {
		f.styled = false
		dst = append(dst, Reset...)
	}
	return dst
}

func (f *Filter) decode(dst, p []byte) []byte {
	for len(p) > 0 && utf8.FullRune(p) {
		r, size := utf8.DecodeRune(p)
		dst = f.next(dst, r)
		p = p[size:]
	}
	f.partialLen = copy(f.partial[:], p)
	return dst
}

func (f *Filter) next(dst []byte, r rune) []byte {
	if r == esc {
		f.state, f.length, f.numeric = inEscape, 0, true
		return dst
	}
	if f.state != inText {
		// A line's end breaks off any escape, so one stray byte cannot hide the rest of a log.
		if r != '\n' && r != '\r' && f.length < maxSequence {
			if f.state == inString || (r >= ' ' && r <= '~') {
				return f.escaped(dst, r)
			}
		}
		f.state = inText
	}
	switch {
	case r == '\r':
		if f.midLine {
			dst = append(dst, '\n')
			f.midLine, f.afterCR = false, true
		}
	case r == '\n', r == '\u2028', r == '\u2029':
		if !f.afterCR {
			dst = append(dst, '\n')
		}
		f.midLine, f.afterCR = false, false
	case shown(r):
		dst = utf8.AppendRune(dst, r)
		f.midLine, f.afterCR = true, false
	}
	return dst
}

// escaped takes one character of an escape, by the grammar of ECMA-48.
func (f *Filter) escaped(dst []byte, r rune) []byte {
	switch f.state {
	case inEscape:
		switch {
		case r == '[':
			f.state = inControl
		case r == ']', r == 'P', r == 'X', r == '^', r == '_':
			f.state = inString
		case r < '0':
			f.state = inIntermediate
		default:
			f.state = inText
		}
		return dst
	case inIntermediate:
		if r >= '0' {
			f.state = inText
		}
	case inString:
		if r == bel || r == '\u009c' {
			f.state = inText
		}
	case inControl:
		switch {
		case r >= '@':
			f.state = inText
			if r == 'm' && f.numeric && f.Color {
				return f.style(dst, f.parameters[:f.length])
			}
		case r >= '0' && r <= ';' && f.length < maxParameters:
			f.parameters[f.length] = byte(r)
		default:
			f.numeric = false
		}
	}
	f.length++
	return dst
}

func (f *Filter) style(dst, parameters []byte) []byte {
	f.styled = len(parameters) > 0 && string(parameters) != "0"
	dst = append(dst, esc, '[')
	dst = append(dst, parameters...)
	return append(dst, 'm')
}

// shown is false for control characters and for the invisible ones that
// reorder or hide text. The two joiners stay: Persian and emoji need them.
func shown(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return r == '\t' || (r >= ' ' && r <= '~')
	case r == '\u200c', r == '\u200d':
		return true
	default:
		return !unicode.IsControl(r) && !unicode.Is(unicode.Cf, r)
	}
}
