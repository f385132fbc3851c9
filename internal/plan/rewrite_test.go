package plan

import (
	"errors"
	"strings"
	"testing"
)

const pinSuffix = "@sha256:abc"

func pin(ref string, _ Position) (string, error) { return ref + pinSuffix, nil }

// unpinned has a § wherever a digest belongs.
const unpinned = `# go:1 is named in a comment
x-image: &image go:1§ # go:1
x-unused: go:1
image:   "go:1§"
checks:
  a: {env: {NOTE: "é😀 go:1"}, image: go:1§, steps: &steps [{run: go:1}]}
  b: {image: *image, steps: *steps}
  c: &c
    image: 'it''s§'
    steps: *steps
  d:
    <<: *c
  e:
    image: >- # go:1
      go:1§
    steps: *steps
  f:
    image:
      # go:1
      go:1§
    steps: *steps
  g: {image: *image, steps: *steps}
`

func TestRewriteImagesKeepsEveryOtherByte(t *testing.T) {
	for name, save := range savedAs(t) {
		t.Run(name, func(t *testing.T) {
			calls := 0
			got, err := RewriteImages("p.yml", []byte(save(strings.ReplaceAll(unpinned, "§", ""))), func(ref string, at Position) (string, error) {
				calls++
				return pin(ref, at)
			})
			if err != nil {
				t.Fatal(err)
			}
			equal(t, string(got), save(strings.ReplaceAll(unpinned, "§", pinSuffix)))
			equal(t, calls, 6)
		})
	}
}

func TestRewriteImagesQuotesWhereNeeded(t *testing.T) {
	got, err := RewriteImages("p.yml", []byte(withLine("")), func(string, Position) (string, error) { return "oci:a #b", nil })
	if err != nil {
		t.Fatal(err)
	}
	equal(t, mustParse(t, string(got)).Checks[0].Image, "oci:a #b")
}

func TestRewriteImagesFailsWhole(t *testing.T) {
	offline := errors.New("offline")
	if got, err := RewriteImages("p.yml", []byte(withLine("")), func(string, Position) (string, error) { return "", offline }); got != nil || !errors.Is(err, offline) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := RewriteImages("p.yml", []byte(withLine("image: a\n      b")), pin); got != nil || err == nil || !strings.Contains(err.Error(), "by hand") {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzRewriteImages(f *testing.F) {
	f.Add([]byte(unpinned))
	f.Add([]byte(withLine("image: !!str &a b")))
	f.Fuzz(func(t *testing.T, data []byte) {
		before, err := Parse("p.yml", data)
		if err != nil {
			return
		}
		same, err := RewriteImages("p.yml", data, func(ref string, _ Position) (string, error) { return ref, nil })
		if err != nil || string(same) != string(data) {
			t.Fatalf("with nothing to change, got %q, %v", same, err)
		}
		out, err := RewriteImages("p.yml", data, pin)
		if err != nil {
			return
		}
		for i, c := range mustParse(t, string(out)).Checks {
			equal(t, c.Image, before.Checks[i].Image+pinSuffix)
		}
	})
}
