package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

const (
	xmlMaxName  = 256
	xmlMaxAttrs = 128
	xmlSpace    = " \t\n"
)

var errXMLCut = errors.New("it ends in the middle of its XML; check that the runner was not stopped while writing it")

// xmlScanner reads XML in bounded memory. encoding/xml holds each token whole, and refuses the
// characters and bare ampersands that runners copy from a test's output.
type xmlScanner struct {
	r *bufio.Reader
	// lines counts the line feeds since the root's start.
	lines   int
	open    []xmlOpen
	element xmlElement
	value   xmlText
	// inReport is set once a root has been seen.
	inReport bool
}

type xmlOpen struct {
	name string
	text *xmlText
}

func (s *xmlScanner) malformed(format string, args ...any) error {
	return fmt.Errorf("its XML is broken on line %d, counted from the root element: %s; check that nothing else writes to the same file",
		s.lines+1, plainText(fmt.Sprintf(format, args...)))
}

// buffered returns what is at hand, which is empty only at the end.
func (s *xmlScanner) buffered() []byte {
	p, _ := s.r.Peek(max(s.r.Buffered(), 1))
	return p
}

func (s *xmlScanner) consume(p []byte, into *xmlText) {
	into.write(p)
	s.lines += bytes.Count(p, []byte{'\n'})
	_, _ = s.r.Discard(len(p))
}

func (s *xmlScanner) accept(prefix string) bool {
	if p, _ := s.r.Peek(len(prefix)); string(p) != prefix {
		return false
	}
	_, _ = s.r.Discard(len(prefix))
	return true
}

// through consumes raw text and the mark that ends it.
func (s *xmlScanner) through(mark string, into *xmlText) error {
	for {
		p, _ := s.r.Peek(max(s.r.Buffered(), len(mark)))
		if i := bytes.Index(p, []byte(mark)); i >= 0 {
			s.consume(p[:i], into)
			s.accept(mark)
			return nil
		}
		if len(p) < len(mark) {
			return errXMLCut
		}
		s.consume(p[:len(p)-len(mark)+1], into)
	}
}

// text consumes text with references in it, and the byte that ends it.
func (s *xmlScanner) text(end byte, into *xmlText) error {
	if into == nil {
		return s.through(string(end), nil)
	}
	for {
		p := s.buffered()
		if len(p) == 0 {
			return errXMLCut
		}
		i := 0
		for i < len(p) && p[i] != end && p[i] != '&' {
			i++
		}
		if s.consume(p[:i], into); i == len(p) {
			continue
		}
		if p[i] == end {
			_, _ = s.r.Discard(1)
			return nil
		}
		p, _ = s.r.Peek(len("&#x0010FFFF;"))
		r, size := xmlReference(p)
		var encoded [utf8.UTFMax]byte
		into.write(utf8.AppendRune(encoded[:0], r))
		_, _ = s.r.Discard(size)
	}
}

func (s *xmlScanner) skipSpace() {
	for {
		p := s.buffered()
		if len(p) == 0 || p[0] > ' ' {
			return
		}
		s.consume(p[:max(len(p)-len(bytes.TrimLeft(p, xmlSpace)), 1)], nil)
	}
}

// xmlName returns the name at the start of p without its prefix, and its whole length.
func xmlName(p []byte) (local []byte, size int) {
	from := 0
	for ; size < len(p); size++ {
		switch b := p[size]; {
		case b == ':':
			from = size + 1
		case b <= ' ', b == '>', b == '<', b == '/', b == '=', b == '"', b == '\'':
			return p[from:size], size
		}
	}
	return p[from:], size
}

func (s *xmlScanner) name() (string, error) {
	p, _ := s.r.Peek(xmlMaxName + 1)
	local, size := xmlName(p)
	switch {
	case size > xmlMaxName:
		return "", s.malformed("a name is longer than %d bytes", xmlMaxName)
	case size == len(p):
		return "", errXMLCut
	case len(local) == 0:
		return "", s.malformed("%q is where a name should be", p[size])
	}
	name := string(local)
	_, _ = s.r.Discard(size)
	return name, nil
}

// startTag reads what follows a "<" into s.element.
func (s *xmlScanner) startTag() (empty bool, err error) {
	e := &s.element
	e.attrs = e.attrs[:0]
	if e.name, err = s.name(); err != nil {
		return false, err
	}
	for {
		s.skipSpace()
		if empty = s.accept("/>"); empty || s.accept(">") {
			return empty, nil
		}
		if len(e.attrs) == xmlMaxAttrs {
			return false, s.malformed("<%s> has more than %d attributes", e.name, xmlMaxAttrs)
		}
		name, err := s.name()
		if err != nil {
			return false, err
		}
		s.skipSpace()
		assigned := s.accept("=")
		s.skipSpace()
		quote, _ := s.r.ReadByte()
		if !assigned || quote != '"' && quote != '\'' {
			return false, s.malformed("%s in <%s> has no quoted value", name, e.name)
		}
		s.value = xmlText{s.value.start[:0], s.value.end[:0]}
		if err := s.text(quote, &s.value); err != nil {
			return false, err
		}
		e.attrs = append(e.attrs, xmlAttr{name, s.value.String()})
	}
}

// root gives d one element and all that is in it.
func (s *xmlScanner) root(d xmlDialect) error {
	s.lines, s.open = 0, s.open[:0]
	for inside := (xmlOpen{}); ; inside = s.open[len(s.open)-1] {
		err := s.text('<', inside.text)
		switch {
		case err != nil:
		case s.accept("/"):
			err = s.endTag(d, inside.name)
		case s.accept("!--"):
			err = s.through("-->", nil)
		case s.accept("?"):
			err = s.through("?>", nil)
		case s.accept("![CDATA["):
			err = s.through("]]>", inside.text)
		default:
			err = s.enter(d, inside.name)
		}
		if err != nil || len(s.open) == 0 {
			return err
		}
	}
}

func (s *xmlScanner) enter(d xmlDialect, parent string) error {
	empty, err := s.startTag()
	if err != nil {
		if len(s.buffered()) <= 1 {
			return errXMLCut
		}
		return err
	}
	if len(s.open) == MaxDepth {
		return fmt.Errorf("its elements nest deeper than the limit of %d; nest the suites less deeply", MaxDepth)
	}
	s.element.parent = parent
	text, err := d.start(&s.element)
	if err != nil {
		return err
	}
	if empty {
		return d.end(s.element.name)
	}
	s.open = append(s.open, xmlOpen{s.element.name, text})
	return nil
}

func (s *xmlScanner) endTag(d xmlDialect, want string) error {
	name, err := s.name()
	if err != nil {
		return err
	}
	if s.skipSpace(); name != want || !s.accept(">") {
		return s.malformed("</%s> is where </%s> should be", name, want)
	}
	s.open = s.open[:len(s.open)-1]
	return d.end(name)
}
