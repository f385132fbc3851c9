package layers

import (
	"context"
	"io"
)

const (
	// Inflating holds up large files and writing holds up small ones, and a layer has long runs of each.
	inflatedAhead = 64 << 20
	// Inflating is the slowest stage, so it should neither wait for the blob nor hash it.
	blobAhead = 4 << 20
)

// ahead reads its source in a goroutine of its own, so that a layer is fetched, inflated and written at once.
type ahead struct {
	ctx        context.Context
	full, free chan []byte
	// done is closed once the source is no longer being read.
	done        chan struct{}
	err         error // set before full is closed
	made        int
	chunk, rest []byte
}

// readAhead reads the stream that open returns, at most that many bytes ahead, until it ends or ctx is done.
func readAhead(ctx context.Context, bytes int, open func() (io.Reader, error)) *ahead {
	a := &ahead{
		ctx:  ctx,
		full: make(chan []byte, bytes/chunkSize),
		free: make(chan []byte, bytes/chunkSize),
		done: make(chan struct{}),
	}
	go func() {
		defer close(a.done)
		defer close(a.full)
		source, err := open()
		for err == nil {
			err = a.fill(source)
		}
		a.err = err
	}()
	return a
}

func (a *ahead) fill(source io.Reader) (err error) {
	var chunk []byte
	if len(a.free) == 0 && a.made < cap(a.free) && a.ctx.Err() == nil {
		a.made++
		a.free <- make([]byte, chunkSize)
	}
	select {
	case chunk = <-a.free:
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
	// Not io.ReadFull, which reports a clean end and a cut stream alike.
	filled := 0
	for filled < chunkSize && err == nil {
		var n int
		n, err = source.Read(chunk[filled:chunkSize])
		filled += n
	}
	a.full <- chunk[:filled]
	return err
}

// wait returns once the source is no longer being read, or ctx is done.
func (a *ahead) wait(ctx context.Context) {
	select {
	case <-a.done:
	case <-ctx.Done():
	}
}

func (a *ahead) Read(p []byte) (int, error) {
	for len(a.rest) == 0 {
		if a.chunk != nil {
			a.free <- a.chunk
			a.chunk = nil
		}
		select {
		case chunk, ok := <-a.full:
			if !ok {
				return 0, a.err
			}
			a.chunk, a.rest = chunk, chunk
		case <-a.ctx.Done():
			return 0, a.ctx.Err()
		}
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}
