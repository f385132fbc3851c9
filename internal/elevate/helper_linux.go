//go:build cgo

package elevate

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/oci/layers"
	"github.com/org/verify-action/internal/sandbox"
)

// Helper is our side of the helper process.
type Helper struct {
	process *process
	mode    Mode
	lacks   []sandbox.Lack
}

// Open starts a helper that keeps unpacked layers in a folder of its own under layerDir.
func Open(ctx context.Context, mode Mode, layerDir string) (sandbox.Backend, error) {
	// Made here, so that only the folder inside it belongs to root.
	if err := os.MkdirAll(layerDir, 0o700); err != nil {
		return nil, sandbox.Lacking("create the cache", err, "choose a folder that you can write to with --cache-dir")
	}
	if mode == Privileged {
		// Should this one have died, the next can say why.
		if p := takeEarly(); p != nil {
			if h, err := greet(ctx, p, mode, layerDir); !errors.Is(err, errGone) {
				return h, err
			}
		}
	}
	p, err := launch(ctx, mode)
	if err != nil {
		return nil, err
	}
	return greet(ctx, p, mode, layerDir)
}

func greet(ctx context.Context, p *process, mode Mode, layerDir string) (sandbox.Backend, error) {
	h := &Helper{process: p, mode: mode}
	r, err := h.once(ctx, request{Op: opOpen, Mode: mode, Dir: filepath.Join(layerDir, string(mode))})
	if err != nil {
		p.stop()
		return nil, err
	}
	h.lacks = r.Lacks
	return h, nil
}

// Name is the backend's name in a receipt.
func (h *Helper) Name() string { return string(h.mode) }

// Instance is part of sandbox.Backend.
func (h *Helper) Instance() string { return "" }

// Lacks are the walls that no sandbox of this helper has.
func (h *Helper) Lacks() []sandbox.Lack { return h.lacks }

// Close returns when the helper has cleaned up and gone.
func (h *Helper) Close() error {
	h.process.stop()
	return nil
}

// once makes a call of one request and one reply. It closes files.
func (h *Helper) once(ctx context.Context, req request, files ...*os.File) (reply, error) {
	c, r, err := h.open(ctx, req, files...)
	if err == nil {
		c.close()
	}
	return r, err
}

// open makes a call and, if it succeeds, leaves it open. It closes files.
func (h *Helper) open(ctx context.Context, req request, files ...*os.File) (*call, reply, error) {
	c, err := dial(h.process.control, files...)
	for _, f := range files {
		f.Close()
	}
	if err != nil {
		return nil, reply{}, err
	}
	stop := context.AfterFunc(ctx, c.close)
	r, err := c.ask(req)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		return nil, reply{}, err
	}
	return c, r, nil
}

// Load unpacks the layers that the cache lacks.
func (h *Helper) Load(ctx context.Context, store *oci.Store, image *oci.Image, progress oci.Progress) error {
	return store.Provide(ctx, image, h, progress)
}

// Missing returns those of the layers that are not unpacked yet.
func (h *Helper) Missing(ctx context.Context, wanted []layers.Layer) ([]layers.Layer, error) {
	r, err := h.once(ctx, request{Op: opMissing, Layers: wanted})
	return r.Layers, err
}

// Unpack streams a layer to the helper, which checks its digests itself.
func (h *Helper) Unpack(ctx context.Context, layer layers.Layer, blob io.Reader) error {
	theirs, ours, err := widePipe()
	if err != nil {
		return err
	}
	fed := make(chan struct{})
	go func() {
		defer close(fed)
		defer ours.Close()
		// A short copy fails the digest check, and the caller knows why its own reader failed.
		_, _ = io.CopyBuffer(struct{ io.Writer }{ours}, blob, make([]byte, pipeSize/4))
	}()
	_, err = h.once(ctx, request{Op: opUnpack, Layers: []layers.Layer{layer}}, theirs)
	ours.Close()
	<-fed
	return err
}

// Prune removes every unpacked layer but those with the given diff ids, and says how much that was.
func (h *Helper) Prune(ctx context.Context, keep []string) (layers.Usage, error) {
	r, err := h.once(ctx, request{Op: opPrune, Keep: keep})
	return r.Usage, err
}

// Sweep removes what killed runs have left.
func (h *Helper) Sweep(ctx context.Context) error {
	_, err := h.once(ctx, request{Op: opSweep})
	return err
}

// Start builds a sandbox. Its first process talks to us directly, so logs never pass through root.
func (h *Helper) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	stdin, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	events, stdout, err := widePipe()
	if err != nil {
		stdin.Close()
		commands.Close()
		return nil, err
	}
	var c *call
	var r reply
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(ends[0])
		c, r, err = h.open(ctx, request{Op: opStart, Spec: spec}, stdin, stdout, os.NewFile(uintptr(ends[1]), "tun"))
	}
	if err != nil {
		commands.Close()
		events.Close()
		return nil, err
	}
	b := &box{call: c, id: r.ID, built: r.Built, commands: commands, events: events, tun: receiveDevice(ends[0]), closed: make(chan struct{})}
	go func() {
		select {
		case <-h.process.exited:
			// Nothing watches the sandbox any more, so it must end.
			commands.Close()
		case <-b.closed:
		}
	}()
	return b, nil
}
