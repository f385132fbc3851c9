package gate

import (
	"crypto/sha256"
	"path"
	"slices"
	"strings"
	"unicode"
)

// change is what the text of the changed test files says.
type change struct {
	base, head catalogue
	// baseTexts and headTexts are the digests of each side's tests.
	baseTexts, headTexts map[string]bool
	// altered are the names of helpers, fixtures and tables that the head has differently, or that use one. The empty
	// name stands for what acts without being named, such as hooks.
	altered map[string]bool
	// dataAltered is set if some other test file's content is gone.
	dataAltered bool
	// opaque has the words of the changed files in which no test could be made out.
	opaque map[string]bool
	// gone are the test files that the head lacks, or that follow code which it lacks.
	gone map[string]bool
}

func readChange(files []Source, removed []string) change {
	c := change{baseTexts: map[string]bool{}, headTexts: map[string]bool{}, opaque: map[string]bool{}, altered: map[string]bool{}, gone: map[string]bool{}}
	modules := map[string]bool{}
	for _, name := range removed {
		modules[strings.TrimSuffix(path.Base(name), path.Ext(name))], modules[path.Base(path.Dir(name))] = true, true
	}
	added := map[[sha256.Size]byte]bool{}
	for _, f := range files {
		known := len(c.base.tests) + len(c.head.tests)
		c.base.add(f.Path, f.Base)
		c.head.add(f.Path, f.Head)
		if known == len(c.base.tests)+len(c.head.tests) {
			for word := range strings.FieldsFuncSeq(string(f.Base)+" "+string(f.Head), endsWord) {
				c.opaque[word] = true
			}
		}
		if c.gone[f.Path] = f.Head == nil || follows(f, modules); f.Base == nil {
			added[sha256.Sum256(f.Head)] = true
		}
	}
	c.dataAltered = slices.ContainsFunc(files, func(f Source) bool {
		lang := languageOf(f.Path)
		return (lang == other || lang == annotated) && f.Base != nil && (f.Head != nil || !added[sha256.Sum256(f.Base)])
	})
	for _, d := range c.base.tests {
		c.baseTexts[d.text] = true
	}
	for _, d := range c.head.tests {
		c.headTexts[d.text] = true
	}
	c.findAltered()
	return c
}

// follows reports whether a test file has stopped naming a module that the change removed.
func follows(f Source, modules map[string]bool) bool {
	still := map[string]bool{}
	for word := range strings.FieldsFuncSeq(string(f.Head), endsWord) {
		still[word] = true
	}
	return slices.ContainsFunc(strings.FieldsFunc(string(f.Base), endsWord), func(word string) bool { return modules[word] && !still[word] })
}

func (c *change) findAltered() {
	type version struct{ name, text string }
	before, after := map[version]bool{}, map[version]bool{}
	names, users := map[string]bool{}, map[string][]string{}
	for _, d := range c.base.support {
		before[version{d.name, d.text}], names[d.name] = true, true
		for _, t := range d.body {
			users[t.text] = append(users[t.text], d.name)
		}
	}
	var queue []string
	for _, d := range c.head.support {
		after[version{d.name, d.text}] = true
		if !before[version{d.name, d.text}] && (names[d.name] || implicit(d)) {
			queue = append(queue, d.name)
		}
	}
	for v := range before {
		if !after[v] {
			queue = append(queue, v.name)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !c.altered[name] {
			c.altered[name], queue = true, append(queue, users[name]...)
		}
	}
	for _, d := range slices.Concat(c.base.support, c.head.support) {
		if c.altered[d.name] && implicit(d) {
			c.altered[""] = true
		}
	}
}

// implicit reports whether a declaration acts on tests that do not name it.
func implicit(d *definition) bool {
	return d.body.has("autouse") || slices.Contains([]string{"", "init", "TestMain", "setUp", "setUpClass", "setup_method", "setup_module", "pytestmark"}, d.name)
}

// writes reports whether the head's test is one that the base has nowhere, under any name.
func (c *change) writes(d *definition) bool { return d != nil && !c.baseTexts[d.text] }

// onlyMoved is false for a test whose file was edited in place for no such cause: with another import, the same text tests other code.
func (c *change) onlyMoved(d *definition) bool { return c.gone[d.path] }

// undermines reports whether the same text may mean something else on the head.
func (c *change) undermines(d *definition) bool {
	return c.altered[""] || c.altered[d.scope] || slices.ContainsFunc(d.body, func(t token) bool { return t.isWord() && c.altered[t.text] })
}

func (c *change) mentions(name string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(name, endsWord), func(word string) bool { return !c.opaque[word] })
}

func endsWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
