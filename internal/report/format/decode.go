package format

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\xef\xbb\xbf"

// decoded returns r as UTF-8 with line feeds, and with no colour codes or other control bytes but tabs.
func decoded(r io.Reader) io.Reader {
	raw := bufio.NewReader(r)
	head, _ := raw.Peek(1024)
	if enc := encodingOf(head); enc != nil {
		raw = bufio.NewReader(enc.NewDecoder().Reader(raw))
	}
	if mark, _ := raw.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = raw.Discard(len(mark))
	}
	return &controlFilter{from: raw}
}

var declaredEncoding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
})

// encodingOf returns nil for UTF-8. The bytes outrank a declaration, which a tool that saves the file anew leaves as it was.
func encodingOf(head []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), isWideASCII(head, 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), isWideASCII(head, 1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts(byteOrderMark):
		return nil
	}
	if match := declaredEncoding().FindSubmatch(head); match != nil {
		enc, _ := htmlindex.Get(string(match[1]))
		if name, err := htmlindex.Name(enc); err == nil && !strings.HasPrefix(name, "utf-") && name != "replacement" {
			return enc
		}
	}
	return nil
}

// isWideASCII tells UTF-16 with no mark by its first four characters, whose low bytes are at the given offset.
func isWideASCII(head []byte, low int) bool {
	for i := 0; i < 8; i += 2 {
		if len(head) < 8 || head[i+low] == 0 || head[i+1-low] != 0 {
			return false
		}
	}
	return true
}

// controlFilter drops only escape sequences that end in a letter, so that one that was cut short cannot swallow markup.
type controlFilter struct {
	from                         io.Reader
	afterCR, afterEscape, inCode bool
}

func (f *controlFilter) Read(p []byte) (int, error) {
	for {
		n, err := f.from.Read(p)
		if kept := f.filter(p[:n]); kept > 0 || n == 0 || err != nil {
			return kept, err
		}
	}
}

func (f *controlFilter) filter(p []byte) (kept int) {
	afterCR, afterEscape, inCode := f.afterCR, f.afterEscape, f.inCode
	for _, b := range p {
		switch {
		case b >= ' ' && !afterEscape && !inCode:
		case afterEscape && b == '[':
			afterEscape, inCode = false, true
			continue
		case inCode && ('0' <= b && b <= ';' || b == '?'):
			continue
		case inCode && 'a' <= b|0x20 && b|0x20 <= 'z':
			inCode = false
			continue
		default:
			afterEscape, inCode = b == 0x1b, false
			if b == '\r' && !afterCR {
				p[kept], afterCR = '\n', true
				kept++
				continue
			}
			if b == '\n' && afterCR {
				afterCR = false
				continue
			}
			if b < ' ' && b != '\n' && b != '\t' {
				continue
			}
		}
		p[kept], afterCR = b, false
		kept++
	}
	f.afterCR, f.afterEscape, f.inCode = afterCR, afterEscape, inCode
	return kept
}
