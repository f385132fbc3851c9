package verify

import (
	"sync"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/workspace"
)

// turns lets checks that run side by side share a log. One is shown live, and each of the others whole when that has ended.
type turns struct {
	to      Log
	speaker sync.Mutex
	waiting sync.WaitGroup
}

// take returns a log for one check, which holds what it is told until its turn, and the function that ends it.
func (t *turns) take() (Log, func()) {
	queue := NewQueue(turn{t.to, t})
	return queue, func() {
		queue.add(0, t.speaker.Unlock)
		t.waiting.Go(func() { <-queue.Close() })
	}
}

// turn waits for the log before it passes on its first entry.
type turn struct {
	Log
	turns *turns
}

func (t turn) CheckStarted(check string) {
	t.turns.speaker.Lock()
	t.Log.CheckStarted(check)
}

// shared is what the checks of one run learn for each other.
type shared struct {
	scanning sync.Mutex
	source   *workspace.Snapshot

	// loading is held while an image is resolved or loaded.
	loading sync.Mutex
	// resolved keeps a tag from meaning two images within one run.
	resolved map[string]*oci.Image
}
