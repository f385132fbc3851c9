package format

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// xmlText keeps the start and the end of any amount of text. A nil one keeps nothing.
type xmlText struct{ start, end []byte }

const xmlTextHalf = (MaxDetail - len(gapMark)) / 2

func (t *xmlText) write(p []byte) {
	if t == nil {
		return
	}
	n := min(len(p), xmlTextHalf-len(t.start))
	t.start, p = append(t.start, p[:n]...), p[n:]
	// What slides is more than a half, so that String can tell that there is a gap.
	const keep = xmlTextHalf + 1
	if len(p) >= keep {
		t.end, p = t.end[:0], p[len(p)-keep:]
	} else if len(t.end) > 2*keep {
		t.end = append(t.end[:0], t.end[len(t.end)-keep:]...)
	}
	t.end = append(t.end, p...)
}

// paragraph returns t, ready for text that starts on a line of its own.
func (t *xmlText) paragraph() *xmlText {
	if len(t.start) > 0 {
		t.write([]byte{'\n'})
	}
	return t
}

func (t *xmlText) String() string {
	if len(t.end) <= xmlTextHalf {
		return string(t.start) + string(t.end)
	}
	return joinEnds(string(t.start), string(t.end[len(t.end)-xmlTextHalf:]))
}

// xmlReference decodes the character reference at the start of p. Any other "&" stands for itself.
func xmlReference(p []byte) (r rune, size int) {
	name, _, closed := bytes.Cut(p[1:], []byte{';'})
	if !closed {
		return '&', 1
	}
	size = len(name) + 2
	switch string(name) {
	case "lt":
		return '<', size
	case "gt":
		return '>', size
	case "amp":
		return '&', size
	case "quot":
		return '"', size
	case "apos":
		return '\'', size
	}
	if digits, ok := bytes.CutPrefix(name, []byte{'#'}); ok {
		base := 10
		if digits, ok = bytes.CutPrefix(digits, []byte{'x'}); ok {
			base = 16
		}
		if n, err := strconv.ParseInt(string(digits), base, 32); err == nil && utf8.ValidRune(rune(n)) {
			return rune(n), size
		}
	}
	return '&', 1
}

// xmlElement is a start tag, without namespace prefixes. It is valid until the next one is read.
type xmlElement struct {
	name, parent string
	attrs        []xmlAttr
}

type xmlAttr struct{ name, value string }

func (e *xmlElement) attr(name string) string {
	for _, a := range e.attrs {
		if a.name == name {
			return a.value
		}
	}
	return ""
}

// word returns an attribute that is one of a few words, in lower case.
func (e *xmlElement) word(name string) string {
	return strings.ToLower(strings.TrimSpace(e.attr(name)))
}

// count adds up attributes. One that is not a count is 0.
func (e *xmlElement) count(names ...string) (sum int) {
	for _, name := range names {
		if value := strings.TrimSpace(e.attr(name)); value != "" {
			n, _ := strconv.ParseInt(value, 10, 32)
			sum += max(int(n), 0)
		}
	}
	return sum
}

// seconds reads "1.5", "1,5" and "2,503.1", since runners write times in the machine's locale.
func (e *xmlElement) seconds(name string) time.Duration {
	s := strings.TrimSpace(e.attr(name))
	if strings.LastIndexByte(s, ',') > strings.LastIndexByte(s, '.') {
		s = strings.ReplaceAll(strings.ReplaceAll(s, ".", ""), ",", ".")
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(s, ",", ""), 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 1e9 {
		return 0
	}
	return time.Duration(math.Round(n * float64(time.Second)))
}
