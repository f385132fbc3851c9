package oci

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/org/verify-action/internal/text"
)

// Progress follows one pull at a time. Add is called from several goroutines.
type Progress interface {
	Start(image string, totalBytes int64)
	Add(bytes int64)
	Finish(ok bool)
}

const (
	quietFor  = time.Second
	barEvery  = 100 * time.Millisecond
	barWidth  = 20
	lineAfter = 3 * time.Second
	// Lines come ever more slowly, up to this far apart.
	maxLineGap = time.Minute
)

// NewProgress returns a Progress that says nothing of a short pull. For a long
// one it draws a bar on a terminal, and writes a few lines anywhere else.
func NewProgress(w io.Writer, terminal bool) Progress {
	return &display{w: w, terminal: terminal}
}

type display struct {
	w        io.Writer
	terminal bool
	done     atomic.Int64
	finished chan bool
	ended    chan struct{}
}

func (d *display) Start(image string, total int64) {
	d.done.Store(0)
	d.finished, d.ended = make(chan bool), make(chan struct{})
	go d.show(image, total)
}

func (d *display) Add(bytes int64) { d.done.Add(bytes) }

func (d *display) Finish(ok bool) {
	d.finished <- ok
	<-d.ended
}

// show goes by the clock and not by bytes, so that a stalled pull is seen.
func (d *display) show(image string, total int64) {
	defer close(d.ended)
	const erase = "\r\x1b[K"
	started, gap, shown := time.Now(), lineAfter, false
	if d.terminal {
		gap = quietFor
	}
	for {
		select {
		case ok := <-d.finished:
			if shown && d.terminal {
				fmt.Fprint(d.w, erase)
			}
			if shown && ok {
				fmt.Fprintf(d.w, "Pulled %s: %s in %s\n", image, text.Size(total), text.Duration(time.Since(started)))
			}
			return
		case <-time.After(gap):
		}
		shown = true
		done := d.done.Load()
		share := min(1, float64(done)/float64(max(total, 1)))
		amount := fmt.Sprintf("%s of %s", text.Size(done), text.Size(total))
		if d.terminal {
			// The name is cut because a line that wraps cannot be erased.
			filled := int(share * barWidth)
			fmt.Fprintf(d.w, "%sPulling %s [%s%s] %s", erase, text.Line(image, 22), strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), amount)
			gap = barEvery
		} else {
			fmt.Fprintf(d.w, "Pulling %s: %s (%d%%)\n", image, amount, int(share*100))
			gap = min(2*gap, maxLineGap)
		}
	}
}
