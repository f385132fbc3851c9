package plan

import (
	"fmt"
	"slices"
	"strings"
)

// decoder reads nodes into a Plan, going on after a mistake so as to report several.
type decoder struct {
	errs   Error
	images []*node
	// failed holds the values already reported, so that one mistake gives one message.
	failed map[*node]bool
	// strayTopKey is set by an unknown key at the top, which may be a misspelled default.
	strayTopKey bool
}

// field is a key and how to read its value.
type field struct {
	key  string
	read func(*node)
}

// synonyms are other tools' words for our keys.
var synonyms = map[string]string{
	"jobs": "checks", "container": "image", "environment": "env", "variables": "env", "resources": "limits",
	"working-directory": "workdir", "working_dir": "workdir", "cwd": "workdir", "dir": "workdir",
	"command": "run", "cmd": "run", "script": "run", "args": "argv", "ignore": "exclude",
	"timeout-minutes": "timeout", "ram": "memory", "shm_size": "shm",
}

func (d *decoder) fail(n *node, format string, args ...any) {
	d.failed[n] = true
	d.errs.add(n.at, format, args...)
}

func (d *decoder) failedWithin(n *node) bool {
	return slices.ContainsFunc(n.pairs, func(p pair) bool { return d.failed[p.value] })
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// object reads the map n in the order of fields, so that a field can rely on
// those before it. It reports whether all keys were known: if not, a key that
// seems to be missing is probably the misspelled one.
func (d *decoder) object(n *node, what string, fields []field) bool {
	keys := keysOf(fields)
	if n.kind != mapKind && n.kind != nullKind {
		d.fail(n, "%s must be a map with keys such as %q, but is %s", what, keys[0]+": …", n.describe())
		return false
	}
	known := true
	for _, p := range n.pairs {
		if !slices.Contains(keys, p.key.text) && !d.errs.More {
			d.errs.add(p.key.at, "unknown key %s in %s; %s", quote(p.key.text), what, d.keyHint(p.key.text, keys))
			known = false
			d.strayTopKey = d.strayTopKey || slices.Contains(keys, "version")
		}
	}
	for _, f := range fields {
		if value := n.get(f.key); value != nil && !d.errs.More {
			f.read(value)
		}
	}
	return known
}

func (d *decoder) keyHint(key string, valid []string) string {
	meant := key
	if ours, ok := synonyms[key]; ok {
		meant = ours
	}
	switch before, _, glued := strings.Cut(key, ":"); {
	case strings.ContainsRune(key, '\u00A0'):
		return "it holds a no-break space, as text copied from a web page does; use plain spaces"
	case glued && slices.Contains(valid, before):
		return "put a space after the colon"
	case allDigits(strings.TrimRight(key, "BGKMTbghikms ")):
		return "a decimal comma is ambiguous here: write 1.5, not 1,5"
	case slices.Contains(valid, meant):
		return fmt.Sprintf("did you mean %q?", meant)
	case slices.Contains(LimitKeys(), meant):
		return fmt.Sprintf(`%q belongs under "limits:"`, meant)
	case slices.Contains(keysOf(d.checkFields(nil, nil)), meant):
		return fmt.Sprintf("%q belongs directly in a check", meant)
	case slices.Contains(keysOf(d.stepFields(nil)), meant):
		return fmt.Sprintf(`%q belongs in a step, under "steps:"`, meant)
	}
	return suggest(key, valid)
}

// text returns the spelling of a scalar.
func (d *decoder) text(n *node, what string) (string, bool) {
	switch n.kind {
	case scalarKind:
		return n.text, true
	case nullKind:
		d.fail(n, "%s is empty; give it a value or remove it", what)
	default:
		d.fail(n, "%s must be text, but is %s; if it starts with [ or { or holds \": \", put it in quotes", what, n.describe())
	}
	return "", false
}

// set stores the cleaned text of n in dst.
func (d *decoder) set(dst *string, n *node, key string, clean func(string) (string, error)) {
	text, ok := d.text(n, key)
	if !ok {
		return
	}
	if text, err := clean(text); err != nil {
		d.fail(n, "%s: %v", key, err)
	} else {
		*dst = text
	}
}

// asList takes a single value for a list of one.
func (n *node) asList() []*node {
	switch n.kind {
	case listKind:
		return n.items
	case nullKind:
		return nil
	}
	return []*node{n}
}

// globs reads a list of globs, or a string with one on each line.
func (d *decoder) globs(n *node, key string, clean func(string) (string, error)) []string {
	items := n.asList()
	if n.kind == scalarKind {
		items = nil
		for line := range strings.Lines(n.text) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if len(SplitList(line)) > 1 || len(strings.Fields(line)) > 1 {
				d.fail(n, "%s: %s is ambiguous: write a list, [a, b] for two globs or [\"a b\"] for one", key, quote(line))
			}
			items = append(items, &node{kind: scalarKind, at: n.at, text: line})
		}
	}
	globs := []string{}
	if len(items) > maxEntries {
		d.fail(n, "%s can have at most %d globs", key, maxEntries)
		return globs
	}
	for _, item := range items {
		var glob string
		if d.set(&glob, item, key, clean); glob != "" {
			globs = appendNew(globs, glob)
		}
	}
	return globs
}
