package plan

import (
	"strings"
	"testing"
)

// Each of these has been misread by a YAML library.
func TestScriptsAreReadExactly(t *testing.T) {
	for written, want := range map[string]string{
		"cut -d\t-f1":                       "cut -d\t-f1",
		"\"a\tb\"":                          "a\tb",
		"|-\n          a  \n          b  ":  "a  \nb  ",
		">-\n          a \n          b":     "a  b",
		"|\n          a\n          \tb\t\n": "a\n\tb\t\n",
		"go test\n          -v ./...":       "go test -v ./...",
	} {
		got := mustParse(t, "image: i\nchecks:\n  a:\n    steps:\n      - run: "+written).Checks[0].Steps[0].Run
		if got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestSyntaxErrorsNameTheirLine(t *testing.T) {
	const start = "image: i\nchecks:\n  a:\n    steps:\n      - run: a\n"
	for rest, want := range map[string]string{
		"     - run: b\n# end\n":                  "p.yml:6:6: not valid YAML",
		"      - argv: [a, b\n      - run: c\n":   "p.yml:6:7: not valid YAML",
		"      - run: 'a\n      - run: c\n":       "p.yml:6:7: not valid YAML",
		"      - run: &x ! grep a\n":              `"!" is read as a YAML tag`,
		"      - run: &x # c\n          ! grep\n": `"!" is read as a YAML tag`,
		"      -\n    workdir: w\n":               "nothing to run",
		"---\n# c\n---\nenv: {A: b}\n":            "p.yml:9:1: a second YAML document",
	} {
		wantError(t, start+rest, want)
	}
}

func TestManyValuesFitInAPlan(t *testing.T) {
	p := mustParse(t, "image: i\nchecks:\n  a:\n    steps:\n"+strings.Repeat("    - run: a\n", 19000))
	if got := len(p.Checks[0].Steps); got != 19000 {
		t.Errorf("got %d steps", got)
	}
}
