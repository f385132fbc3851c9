package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/text"
)

// liveTail is how much of a stream's end is still shown after its live share is spent: failures come last.
const liveTail = 16 << 10

// stream is one output of one step. It keeps a bounded log and shows a bounded part live.
type stream struct {
	name, path string
	file       *os.File
	kept       *keeper
	show       func([]byte)
	notice     func(string)
	// whole, if set, also gets every byte.
	whole *spool
	// shown is the offset up to which the stream has been shown or skipped for good.
	shown     int64
	tailShown bool
	err       error
}

func openStream(folder *receipt.Folder, command, name string, limit int64, show func([]byte), notice func(string)) (*stream, error) {
	path := fmt.Sprintf("logs/%s.%s.log", command, name)
	file, err := folder.Create(path)
	if err != nil {
		return nil, err
	}
	return &stream{name: name, path: path, file: file, kept: newKeeper(file, limit), show: show, notice: notice}, nil
}

func (s *stream) Write(p []byte) (int, error) {
	room := s.kept.limit - s.kept.total
	if live := p[:min(int64(len(p)), max(room, 0))]; len(live) > 0 {
		s.show(live)
		s.shown += int64(len(live))
	}
	if room >= 0 && int64(len(p)) > room {
		s.notice(fmt.Sprintf("%s has passed the log limit of %s; only its end will be shown (raise `log` for more)", s.name, text.Size(s.kept.limit)))
	}
	s.kept.add(p)
	if s.whole != nil {
		s.whole.add(p)
	}
	return len(p), nil
}

// showTail shows the end of a stream that outgrew its live share, once.
func (s *stream) showTail() {
	unseen := s.kept.total - s.shown
	if unseen == 0 || s.tailShown {
		return
	}
	s.tailShown = true
	tail := s.kept.tail.last(int(min(unseen, liveTail)))
	if _, rest, ok := bytes.Cut(tail, []byte("\n")); ok && len(rest) > 0 && int64(len(tail)) < unseen {
		tail = rest
	}
	s.notice(fmt.Sprintf("the last %s of %s on %s:", text.Size(int64(len(tail))), text.Size(s.kept.total), s.name))
	s.show(tail)
}

// end returns the last of a closed stream that was not shown live.
func (s *stream) end(folder *receipt.Folder) []byte {
	file, err := folder.Open(s.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-liveTail, io.SeekEnd)
	data, _ := io.ReadAll(file)
	return data
}

// Close ends the log. It may be called more than once.
func (s *stream) Close() error {
	if s.file != nil {
		s.showTail()
		s.err = errors.Join(s.kept.finish(), s.file.Close())
		s.file = nil
	}
	return s.err
}

// describe closes the log and returns its entry in the receipt.
func (s *stream) describe(folder *receipt.Folder) (receipt.Log, error) {
	closeErr := s.Close()
	file, err := folder.Describe(s.path)
	log := receipt.Log{Path: s.path, SHA256: file.SHA256, Bytes: s.kept.total, KeptBytes: file.Bytes, Truncated: s.kept.truncated() || closeErr != nil}
	return log, errors.Join(closeErr, err)
}
