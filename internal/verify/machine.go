package verify

import (
	"context"

	"github.com/org/verify-action/internal/oci"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/sandbox"
)

// Machine is how this machine isolates.
type Machine struct {
	Backend sandbox.Backend
	// PassedOver names each better backend, and why it could not be had.
	PassedOver []string
	// Doctor is nil if the proof set has not been run.
	Doctor *receipt.Doctor
}

// Ideal is a backend that has every wall. A pass on it can be reused without asking whether this machine has it too.
type Ideal struct {
	Backend string
	Doctor  *receipt.Doctor
}

// wake makes all ready to start a sandbox. The backend comes first, so that nothing is fetched for a machine that cannot run it.
func (a *attempt) wake(ctx context.Context) error {
	if err := a.admitBackend(); err != nil {
		return err
	}
	a.shared.loading.Lock()
	defer a.shared.loading.Unlock()
	for ; len(a.unloaded) > 0; a.unloaded = a.unloaded[1:] {
		if err := a.backend.Load(ctx, a.Images, a.unloaded[0], a.Progress); err != nil {
			return err
		}
	}
	return nil
}

// findImage fills in record, whose Ref is set. The layers are left for wake, since an earlier pass may make them needless.
func (a *attempt) findImage(ctx context.Context, ref oci.Ref, record *receipt.Image) (*oci.Image, error) {
	if a.instead == nil {
		if err := a.admitBackend(); err != nil {
			return nil, err
		}
	}
	if record.Ref == NoImage {
		return &oci.Image{}, nil
	}
	image, err := a.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	record.Digest, record.ManifestDigest, record.Platform = image.Digest, image.ManifestDigest, image.Platform
	if !ref.Pinned() && !ref.Local() {
		a.warn("The image is not pinned, so another run may get another; use %s.", ref.WithDigest(image.Digest))
	}
	a.unloaded = append(a.unloaded, image)
	return image, nil
}

func (r *Runner) resolve(ctx context.Context, ref oci.Ref) (*oci.Image, error) {
	r.shared.loading.Lock()
	defer r.shared.loading.Unlock()
	if image, ok := r.shared.resolved[ref.String()]; ok {
		return image, nil
	}
	image, err := r.Images.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	r.shared.resolved[ref.String()] = image
	return image, nil
}
