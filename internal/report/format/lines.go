package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"time"
)

// linesMax is how much of one line is read. The rest of it is passed over.
const linesMax = 1 << 20

// linesEach calls visit with each line, without its ending and its colours. The line is valid only during the call.
func linesEach(r *bufio.Reader, visit func(line []byte) error) error {
	var long []byte
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long[:0], line...)
			for errors.Is(err, bufio.ErrBufferFull) {
				line, err = r.ReadSlice('\n')
				long = append(long, line[:min(len(line), max(0, linesMax-len(long)))]...)
			}
			line = long
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(line) > 0 {
			if err := visit(linesPlain(bytes.TrimRight(line, "\r\n"))); err != nil {
				return err
			}
		}
		if err != nil {
			return nil //nolint:nilerr // The end of the input.
		}
	}
}

// linesPlain drops the colours and byte order marks that would hide how a line starts.
func linesPlain(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	before, rest, found := bytes.Cut(line, []byte("\x1b["))
	if !found {
		return line
	}
	plain := append(make([]byte, 0, len(line)), before...)
	for found {
		rest = bytes.TrimLeft(rest, "0123456789;:?")
		before, rest, found = bytes.Cut(rest[min(1, len(rest)):], []byte("\x1b["))
		plain = append(plain, before...)
	}
	return plain
}

// linesText gathers text of any length, keeping its start and its end.
type linesText struct {
	head, tail []byte
	cut        bool
}

// linesHalf leaves room in a Detail for the mark of a cut.
const linesHalf = MaxDetail/2 - 16

func (t *linesText) add(s string) {
	n := min(len(s), linesHalf-len(t.head))
	t.head, s = append(t.head, s[:n]...), s[n:]
	if len(s) > linesHalf {
		t.tail, s, t.cut = t.tail[:0], s[len(s)-linesHalf:], true
	}
	if len(t.tail)+len(s) > 2*linesHalf {
		t.tail, t.cut = t.tail[:copy(t.tail, t.tail[len(t.tail)-linesHalf:])], true
	}
	t.tail = append(t.tail, s...)
}

func (t *linesText) addLine(s string) {
	t.add(s)
	t.add("\n")
}

func (t *linesText) size() int { return cap(t.head) + cap(t.tail) }

func (t *linesText) String() string {
	if !t.cut && len(t.tail) <= linesHalf {
		return strings.TrimRight(string(t.head)+string(t.tail), "\n")
	}
	tail := t.tail[max(0, len(t.tail)-linesHalf):]
	return strings.TrimRight(strings.ToValidUTF8(string(t.head)+"\n[...]\n"+string(tail), ""), "\n")
}

// linesClip returns at most limit bytes of s, in memory of their own so that a long line is not kept alive.
func linesClip(s string, limit int) string {
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "")
	}
	return strings.Clone(s)
}

// linesJoin joins the parts that are not empty.
func linesJoin(separator, first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + separator + second
}

// linesDuration converts a count of units, and gives zero for one that makes no sense.
func linesDuration(count float64, unit time.Duration) time.Duration {
	if d := count * float64(unit); d > 0 && d < 1<<62 {
		return time.Duration(d)
	}
	return 0
}

// linesWeight is about the memory that holding a case takes.
func linesWeight(c *Case) int {
	return 256 + len(c.Suite) + len(c.Name) + len(c.File) + len(c.Message) + len(c.Detail)
}
