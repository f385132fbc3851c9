package replay

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
)

// Check is the receipt's check, as the reader of plans accepts it.
func Check(r *receipt.Receipt) (plan.Check, error) {
	data, err := json.Marshal(struct {
		Checks map[string]plan.Check `json:"checks"`
	}{map[string]plan.Check{r.Check: r.Plan.Check}})
	if err != nil {
		return plan.Check{}, err
	}
	p, err := plan.Parse("plan.check", asYAML(data))
	if err != nil {
		return plan.Check{}, fmt.Errorf("the receipt of %.200q holds no valid check:\n%w", r.Name(), err)
	}
	check := p.Checks[0]
	// A receipt spells out every limit. A host may fall short of a default, as the first one might.
	l, usual := check.Limits, plan.DefaultLimits()
	isDefault := map[string]bool{
		"timeout": l.Timeout == usual.Timeout, "memory": l.Memory == usual.Memory, "cpus": l.CPUs == usual.CPUs,
		"pids": l.Pids == usual.Pids, "disk": l.Disk == usual.Disk, "shm": l.Shm == usual.Shm, "log": l.Log == usual.Log,
	}
	check.Limits.Chosen = slices.DeleteFunc(l.Chosen, func(key string) bool { return isDefault[key] })
	return check, nil
}

// asYAML escapes the characters that JSON may hold as they are, and YAML may not.
func asYAML(data []byte) (out []byte) {
	for _, c := range string(data) {
		if c >= 0x7f && c <= 0xa0 || c == 0xfeff || c >= 0xfffd && c <= 0xffff {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, string(c)...)
		}
	}
	return out
}

// Image is a place in a check that names an image, and the digest that the receipt has for it, if any.
type Image struct {
	Ref    *string
	Digest string
	// Manifest is the one platform's that ran.
	Manifest string
}

// Images lists those of a check that Check made of r.
func Images(r *receipt.Receipt, check *plan.Check) []Image {
	images := []Image{{&check.Image, r.Image.Digest, r.Image.ManifestDigest}}
	for i := range check.Services {
		image := Image{Ref: &check.Services[i].Image}
		if i < len(r.Services) && r.Services[i].Image != nil {
			image.Digest, image.Manifest = r.Services[i].Image.Digest, r.Services[i].Image.ManifestDigest
		}
		images = append(images, image)
	}
	if check.Judge != nil {
		image := Image{Ref: &check.Judge.Image}
		if r.Judge != nil {
			image.Digest, image.Manifest = r.Judge.Image.Digest, r.Judge.Image.ManifestDigest
		}
		images = append(images, image)
	}
	return slices.DeleteFunc(images, func(image Image) bool { return *image.Ref == "" })
}
