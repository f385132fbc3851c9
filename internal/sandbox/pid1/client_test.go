package pid1

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"syscall"
	"testing"
)

type sink struct {
	bytes.Buffer
	closes int
}

func (s *sink) Close() error {
	s.closes++
	return nil
}

// replay runs one command against recorded events.
func replay(events []byte) (exit Exit, stdout *sink, err error) {
	stdout = &sink{}
	c, err := Connect(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(slices.Concat(frame{kind: kindReady}.encode(), events)), io.Discard})
	if err != nil {
		return exit, stdout, err
	}
	exit, err = c.Run(Command{Argv: []string{"true"}, Stdout: stdout, Stderr: &sink{}})
	_ = c.Finish()
	return exit, stdout, err
}

func exited(step, status uint32) []byte {
	return frame{kindExited, step, appendWords(nil, status)}.encode()
}

func TestRunReadsTheStatus(t *testing.T) {
	for want, events := range map[Exit][]byte{
		{Code: 3}:                            exited(1, 3<<8),
		{Code: 139, Signal: syscall.SIGSEGV}: exited(1, 0x80|11),
		{Code: 127, Stage: StageExec, Errno: syscall.ENOENT}: frame{kindNotStarted, 1, appendWords(nil, 3, uint32(syscall.ENOENT))}.encode(),
	} {
		// Output that looks like an event is only output.
		output := frame{kindStdout, 1, exited(1, 0)}.encode()
		if got, stdout, err := replay(append(output, events...)); got != want || err != nil || !bytes.Equal(stdout.Bytes(), exited(1, 0)) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(exited(1, 0))
	f.Add(exited(2, 0))
	f.Add(exited(1, 0)[:14])
	f.Add(slices.Concat(frame{kind: kindStdout, step: 1}.encode(), frame{kindStdout, 1, []byte("late")}.encode()))
	f.Add(appendWords(nil, uint32(kindStdout), 1, 1<<31))
	f.Fuzz(func(t *testing.T, events []byte) {
		exit, stdout, err := replay(events)
		if err != nil && !errors.Is(err, ErrLost) || stdout.closes != 1 {
			t.Errorf("error %v, and stdout closed %d times", err, stdout.closes)
		}
		if err == nil && exit.Code == 0 && !bytes.Contains(events, exited(1, 0)[:headerSize]) {
			t.Error("a success was made up")
		}
	})
}
