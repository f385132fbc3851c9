package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
)

// Limits on a report. One that is past them is refused.
const (
	MaxSize  int64 = 2 << 30
	MaxDepth       = 256
)

// headSize is how much is looked at, at a time, for the start of a report.
const headSize = 64 << 10

// Errors of Read. Each is a clause about the report that names the fix.
var (
	ErrEmpty    = errors.New("it is empty; check that the runner got as far as writing it")
	ErrUnknown  = errors.New("it is not a test report; have the runner write JUnit XML, go test -json, TAP, TRX, NUnit, xUnit, CTRF or SARIF")
	ErrTooLarge = errors.New("it is larger than the limit of 2 GiB; split the run, or have the runner leave the tests' output out")
)

// Read finds the report in r, among whatever else was printed, and gives emit its cases.
// Those that were emitted before an error are sound, but not all.
func Read(r io.Reader, emit Emit) (Summary, error) {
	if file, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return Summary{}, ErrTooLarge
		}
	}
	return readUpTo(MaxSize, r, emit)
}

func readUpTo(limit int64, r io.Reader, emit Emit) (Summary, error) {
	source := &meteredReader{from: r, left: limit}
	lines := &marks{from: decoded(source)}
	// Room for several heads keeps looking ahead linear, however little is consumed between looks.
	summary, err := readAll(bufio.NewReaderSize(lines, 4*headSize), func(c Case) error { return emit(normalised(c)) })
	summary.Doubt = keepStart(plainText(cmp.Or(summary.Doubt, lines.doubt(summary.Format))), MaxName)
	// To a parser, a source that failed looks like a report that was cut short.
	return summary, cmp.Or(source.err, err)
}

// readAll goes on after an XML document, since the failure may be in the second of two that a step printed.
func readAll(r *bufio.Reader, emit Emit) (Summary, error) {
	var all Summary
	blank := true
	scanner := &xmlScanner{r: r}
	for {
		head, _ := r.Peek(headSize)
		if len(head) == 0 {
			break
		}
		blank = blank && len(bytes.TrimSpace(head)) == 0
		markup := xmlStart(head)
		var one Summary
		var err error
		read := textReader(head[:markup])
		switch {
		case read != nil:
			one, err = read(r, emit)
		case markup < len(head):
			_, _ = r.Discard(markup)
			one, err = scanner.document(emit)
		default:
			_, _ = r.Discard(passedOver(head))
		}
		if errors.Is(err, ErrUnknown) && all.Format != "" {
			return all, nil
		}
		all = Summary{Format: cmp.Or(all.Format, one.Format), Doubt: cmp.Or(all.Doubt, one.Doubt)}
		if err != nil || read != nil {
			return all, err
		}
	}
	switch {
	case blank:
		return all, ErrEmpty
	case all.Format == "":
		return all, ErrUnknown
	}
	return all, nil
}

func textReader(head []byte) func(*bufio.Reader, Emit) (Summary, error) {
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return nil
	case looksLikeGoTest(head):
		return readGoTest
	case looksLikeJSONReport(head):
		return readJSONDocument
	case looksLikeTAP(head):
		return readTAP
	}
	return nil
}

// passedOver is how much of a head that shows no report can go. Its last part stays, as one may start there.
func passedOver(head []byte) int {
	if len(head) < headSize {
		return len(head)
	}
	if i := bytes.LastIndexByte(head[headSize/4:headSize*3/4], '\n'); i >= 0 {
		return headSize/4 + i + 1
	}
	return headSize / 2
}

// meteredReader fails once more than left bytes have come, and remembers why it stopped.
type meteredReader struct {
	from io.Reader
	left int64
	err  error
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.from.Read(p)
	if m.left -= int64(n); m.left < 0 {
		n, err = 0, ErrTooLarge
	}
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}
