package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

const jsonMaxDepth = 256

var (
	errJSONSyntax = errors.New("the JSON is malformed")
	errJSONCut    = errors.New("the JSON is cut short; the tool that wrote it may have been stopped")
	errJSONDepth  = fmt.Errorf("the JSON is nested more than %d levels deep", jsonMaxDepth)
)

// jsonScanner walks JSON without ever holding a whole value, which encoding/json does with each string.
// Its first error sticks, and a value of a type that was not asked for is passed over.
type jsonScanner struct {
	r     *bufio.Reader
	err   error
	depth int
}

func (s *jsonScanner) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = errJSONCut
	}
	if s.err == nil {
		s.err = err
	}
}

// window returns the input that is at hand. It is empty only after an error.
func (s *jsonScanner) window() []byte {
	if s.err != nil {
		return nil
	}
	window, err := s.r.Peek(max(1, s.r.Buffered()))
	s.fail(err)
	return window
}

func (s *jsonScanner) drop(n int) { _, _ = s.r.Discard(n) }

// peek returns the next byte that is not space, or zero after an error.
func (s *jsonScanner) peek() byte {
	for s.err == nil {
		window := s.window()
		for i, b := range window {
			if b > ' ' {
				s.drop(i)
				return b
			}
		}
		s.drop(len(window))
	}
	return 0
}

func (s *jsonScanner) take(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.drop(1)
	return true
}

func (s *jsonScanner) expect(b byte) {
	if !s.take(b) {
		s.fail(errJSONSyntax)
	}
}

func (s *jsonScanner) list(opening, closing byte, item func()) {
	if !s.take(opening) {
		s.skip()
		return
	}
	if s.depth++; s.depth > jsonMaxDepth {
		s.fail(errJSONDepth)
	}
	for first := true; s.err == nil && !s.take(closing); first = false {
		if !first {
			s.expect(',')
		}
		if s.err == nil {
			item()
		}
	}
	s.depth--
}

// array calls item, which must read one value, for each element.
func (s *jsonScanner) array(item func()) { s.list('[', ']', item) }

// object calls member, which must read one value, for each key.
func (s *jsonScanner) object(member func(key string)) {
	s.list('{', '}', func() {
		if s.peek() != '"' {
			s.fail(errJSONSyntax)
		}
		key := s.text(MaxName)
		if s.expect(':'); s.err == nil {
			member(key)
		}
	})
}

// field reads one member of an object.
func (s *jsonScanner) field(name string, read func()) {
	s.object(func(key string) {
		if key == name {
			read()
		} else {
			s.skip()
		}
	})
}

func (s *jsonScanner) skip() {
	switch s.peek() {
	case '{':
		s.object(func(string) { s.skip() })
	case '[':
		s.array(s.skip)
	case '"':
		s.pieces(func([]byte) {})
	default:
		s.literal()
	}
}

// literal reads a number, true, false or null.
func (s *jsonScanner) literal() string {
	word := make([]byte, 0, 32)
	for s.err == nil {
		window := s.window()
		n := len(window) - len(bytes.TrimLeft(window, "0123456789+-.Etruefalsn"))
		word = append(word, window[:min(n, cap(word)-len(word))]...)
		if s.drop(n); n < len(window) {
			break
		}
	}
	if len(word) == 0 {
		s.fail(errJSONSyntax)
	}
	return string(word)
}

// text returns the start of a string, or a literal as it is spelled. Anything else, and null, is empty.
func (s *jsonScanner) text(limit int) string {
	switch s.peek() {
	case '"':
		var text strings.Builder
		s.pieces(func(piece []byte) { text.Write(piece[:min(len(piece), limit-text.Len())]) })
		return strings.ToValidUTF8(text.String(), "")
	case '{', '[':
		s.skip()
	default:
		if word := s.literal(); word != "null" {
			return word
		}
	}
	return ""
}

// detail returns the start and the end of a string.
func (s *jsonScanner) detail() string {
	if s.peek() != '"' {
		return s.text(0)
	}
	var text linesText
	s.pieces(func(piece []byte) { text.add(string(piece)) })
	return text.String()
}

func (s *jsonScanner) number() float64 {
	n, _ := strconv.ParseFloat(s.text(32), 64)
	return n
}

// whole returns a whole number that is not negative, or else -1.
func (s *jsonScanner) whole() int {
	if n, err := strconv.ParseUint(s.text(32), 10, 31); err == nil {
		return int(n)
	}
	return -1
}

// pieces decodes the string that comes next, a piece at a time.
func (s *jsonScanner) pieces(use func([]byte)) {
	s.drop(1)
	for s.err == nil {
		window := s.window()
		i := bytes.IndexAny(window, "\"\\\n")
		if i < 0 {
			use(window)
			s.drop(len(window))
			continue
		}
		use(window[:i])
		s.drop(i)
		switch window[i] {
		case '"':
			s.drop(1)
			return
		case '\n':
			s.fail(errJSONSyntax)
		default:
			use(s.escape())
		}
	}
}

func (s *jsonScanner) escape() []byte {
	next, err := s.r.Peek(12)
	if len(next) < 2 {
		s.fail(err)
		return nil
	}
	if i := strings.IndexByte(`"\/bfnrt`, next[1]); i >= 0 {
		s.drop(2)
		return []byte{"\"\\/\b\f\n\r\t"[i]}
	}
	first, ok := jsonCodeUnit(next)
	if !ok {
		s.fail(errJSONSyntax)
		return nil
	}
	if second, ok := jsonCodeUnit(next[6:]); ok && first&0xfc00 == 0xd800 && second&0xfc00 == 0xdc00 {
		s.drop(6)
		first = utf16.DecodeRune(first, second)
	}
	s.drop(6)
	return []byte(string(first))
}

func jsonCodeUnit(escape []byte) (rune, bool) {
	if len(escape) < 6 || escape[0] != '\\' || escape[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(escape[2:6]), 16, 16)
	return rune(n), err == nil
}
