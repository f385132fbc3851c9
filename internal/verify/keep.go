package verify

import (
	"fmt"
	"io"
)

const (
	// maxTail bounds the memory that one stream takes, whatever the log limit.
	maxTail    = 4 << 20
	markerRoom = 64
)

// keeper writes the head of a stream to a file as it comes and holds its tail
// in a ring, so that the file never exceeds the limit.
type keeper struct {
	file    io.Writer
	limit   int64
	headMax int64
	total   int64
	tail    ring
	err     error
}

func newKeeper(file io.Writer, limit int64) *keeper {
	tail := min(limit/2, maxTail)
	return &keeper{file: file, limit: limit, headMax: limit - tail, tail: ring{size: int(tail)}}
}

func (k *keeper) add(p []byte) {
	head := p[:min(int64(len(p)), max(k.headMax-k.total, 0))]
	k.write(head)
	k.tail.add(p[len(head):])
	k.total += int64(len(p))
}

func (k *keeper) truncated() bool { return k.total > k.limit }

// finish writes the tail, and returns the first error of any write.
func (k *keeper) finish() error {
	tail := k.tail.last(k.tail.size)
	if k.truncated() {
		tail = tail[min(markerRoom, len(tail)):]
		k.write(fmt.Appendf(nil, "\n[verify-action: %d bytes left out]\n", k.total-k.headMax-int64(len(tail))))
	}
	k.write(tail)
	k.tail = ring{}
	return k.err
}

func (k *keeper) write(p []byte) {
	if k.err == nil && len(p) > 0 {
		_, k.err = k.file.Write(p)
	}
}

// ring holds the last size bytes that were added. It grows only as needed.
type ring struct {
	size int
	data []byte
	// oldest is where the next byte goes once data is full.
	oldest int
}

func (r *ring) add(p []byte) {
	p = p[max(len(p)-r.size, 0):]
	room := min(r.size-len(r.data), len(p))
	r.data = append(r.data, p[:room]...)
	for p = p[room:]; len(p) > 0; {
		n := copy(r.data[r.oldest:], p)
		r.oldest = (r.oldest + n) % r.size
		p = p[n:]
	}
}

// last returns up to n of the newest bytes.
func (r *ring) last(n int) []byte {
	all := append(append(make([]byte, 0, len(r.data)), r.data[r.oldest:]...), r.data[:r.oldest]...)
	return all[max(len(all)-n, 0):]
}
