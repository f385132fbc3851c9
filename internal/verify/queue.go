package verify

import (
	"io"
	"slices"
	"sync"
	"time"

	"github.com/org/verify-action/internal/receipt"
)

const (
	maxQueued = 16 << 20
	// entryCost stands for an entry's own memory, so that single bytes cannot pile up either.
	entryCost = 128
	// stalledAfter is how long a full queue may stand still before output is dropped.
	stalledAfter = 200 * time.Millisecond
)

// Queue is a Log that passes all on to another from a goroutine of its own. A
// reader that stalls, such as a pager, then cannot slow a step into its timeout.
type Queue struct {
	to   Log
	done chan struct{}
	// added and removed wake the other side.
	added, removed chan struct{}

	mu       sync.Mutex
	entries  []entry
	bytes    int
	dropping bool
}

type entry struct {
	deliver func()
	bytes   int
}

// NewQueue starts a queue.
func NewQueue(to Log) *Queue {
	q := &Queue{to: to, done: make(chan struct{}), added: make(chan struct{}, 1), removed: make(chan struct{}, 1)}
	go q.serve()
	return q
}

func (q *Queue) serve() {
	for range q.added {
		q.mu.Lock()
		entries := q.entries
		q.entries = nil
		q.mu.Unlock()
		for i, e := range entries {
			if e.deliver == nil {
				close(q.done)
				return
			}
			e.deliver()
			entries[i] = entry{}
			q.mu.Lock()
			q.bytes -= e.bytes
			q.mu.Unlock()
			wake(q.removed)
		}
	}
}

func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (q *Queue) add(bytes int, deliver func()) {
	q.mu.Lock()
	q.entries = append(q.entries, entry{deliver, bytes})
	q.bytes += bytes
	q.mu.Unlock()
	wake(q.added)
}

func (q *Queue) full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes >= maxQueued
}

func (q *Queue) output(p []byte, show func([]byte)) {
	for q.full() && !q.dropping {
		select {
		case <-q.removed:
		case <-time.After(stalledAfter):
			q.dropping = true
			q.Notice("this log is not being read, or waits for another check's, so some output is left out of it; the receipt's logs are not affected")
		}
	}
	if q.dropping = q.dropping && q.full(); !q.dropping {
		p = slices.Clone(p)
		q.add(len(p)+entryCost, func() { show(p) })
	}
}

// Close returns a channel that is closed when all has been passed on.
func (q *Queue) Close() <-chan struct{} {
	q.add(0, nil)
	return q.done
}

// Writer returns a writer to w that keeps its place among the queue's entries.
func (q *Queue) Writer(w io.Writer) io.Writer { return queuedWriter{q, w} }

type queuedWriter struct {
	q *Queue
	w io.Writer
}

func (w queuedWriter) Write(p []byte) (int, error) {
	held := slices.Clone(p)
	w.q.add(0, func() { _, _ = w.w.Write(held) })
	return len(p), nil
}

// CheckStarted is part of Log.
func (q *Queue) CheckStarted(check string) { q.add(0, func() { q.to.CheckStarted(check) }) }

// StepStarted is part of Log.
func (q *Queue) StepStarted(check string, number int, title string) {
	q.add(0, func() { q.to.StepStarted(check, number, title) })
}

// Stdout is part of Log.
func (q *Queue) Stdout(p []byte) { q.output(p, q.to.Stdout) }

// Stderr is part of Log.
func (q *Queue) Stderr(p []byte) { q.output(p, q.to.Stderr) }

// StepEnded is part of Log.
func (q *Queue) StepEnded(exitCode int, elapsed time.Duration) {
	q.add(0, func() { q.to.StepEnded(exitCode, elapsed) })
}

// Notice is part of Log.
func (q *Queue) Notice(message string) { q.add(0, func() { q.to.Notice(message) }) }

// CheckEnded is part of Log.
func (q *Queue) CheckEnded(r *receipt.Receipt) { q.add(0, func() { q.to.CheckEnded(r) }) }
