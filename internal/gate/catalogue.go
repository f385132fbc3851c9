package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/org/verify-action/internal/receipt"
)

// catalogue leads from a reported case to the test in a file.
type catalogue struct {
	tests, support, computed []*definition
	byName                   map[string][]*definition
}

func (c *catalogue) add(file string, source []byte) {
	if c.byName == nil {
		c.byName = map[string][]*definition{}
	}
	for _, d := range parse(file, source) {
		switch {
		case !d.test:
			c.support = append(c.support, d)
			continue
		case d.computed:
			c.computed = append(c.computed, d)
		}
		c.tests, c.byName[d.name] = append(c.tests, d), append(c.byName[d.name], d)
	}
}

// find gives the definition that fits best, or nil.
func (c *catalogue) find(t receipt.TestCase) (best *definition) {
	most := 0
	for _, d := range c.named(t) {
		if n := fit(d, t); n > most {
			best, most = d, n
		}
	}
	return best
}

// named lists the tests that the case may be or be part of, wherever they are; the nearest come first.
func (c *catalogue) named(t receipt.TestCase) []*definition {
	if len(c.tests) == 0 {
		return nil
	}
	found := slices.Clone(c.byName[t.Name])
	keep := func(name string, ok func(*definition) bool) {
		for _, d := range c.byName[name] {
			if name != t.Name && ok(d) {
				found = append(found, d)
			}
		}
	}
	short := stem(t.Name)
	keep(short[strings.LastIndexAny(short, ".:")+1:], func(d *definition) bool { return d.lang != script })
	// Jest, Mocha and Vitest put the titles of describes before a test's own.
	for i := range len(t.Name) {
		if t.Name[i] == ' ' {
			keep(t.Name[i+1:], func(d *definition) bool {
				before := strings.TrimSuffix(t.Name[:i], " >")
				return d.lang == script && (before == "" || d.scope != "" && strings.HasSuffix(before, d.scope))
			})
		}
	}
	for _, title := range slices.Backward(strings.Split(suiteOf(t), nest)) {
		keep(title, func(d *definition) bool { return d.lang == script })
	}
	if len(found) > 0 {
		return found
	}
	for _, d := range c.computed {
		fixed := d.name[:strings.IndexAny(d.name+"$", "$%")]
		if fixed == "" {
			fixed = d.name[strings.LastIndexByte(d.name, '}')+1:]
		}
		if strings.TrimSpace(fixed) != "" && strings.Contains(t.Name, fixed) {
			found = append(found, d)
		}
	}
	return found
}

// fit is 0 if the report puts the case somewhere else than d, 1 if it does not say, and higher the more it agrees.
func fit(d *definition, t receipt.TestCase) int {
	suite := suiteOf(t)
	n := fitFile(d.path, d.lang, t)
	switch {
	case n == 0 && d.lang == golang && (d.scope == "main" || d.scope == path.Base(suite) || path.Dir(d.path) == "."):
		// The root of a module need not be named like its folder.
		return 1
	case n > 0 && d.lang != golang && d.scope != "" && (strings.HasSuffix(suite, d.scope) || d.lang == script && strings.Contains(t.ID, d.scope)):
		return n + 2
	case n > 0 && d.lang != golang && d.scope == "":
		return n + 1
	}
	return n
}

func fitFile(file string, lang language, t receipt.TestCase) int {
	suite, bare := suiteOf(t), strings.TrimSuffix(file, path.Ext(file))
	first, _, _ := strings.Cut(suite, nest)
	switch {
	case lang == golang && suite != "":
		return 4 * commonEnd(path.Dir(file), suite)
	case lang == python && suite != "":
		// Classes follow the module.
		for module := strings.ReplaceAll(strings.TrimSuffix(suite, ".py"), ".", "/"); module != "." && module != "/"; module = path.Dir(module) {
			if n := sameFile(strings.ReplaceAll(bare, ".", "/"), module); n > 0 {
				return n
			}
		}
		return 0
	case lang == script && languageOf(first) == script:
		return sameFile(file, first)
	case t.File != "" && sameFile(file, t.File) > 0:
		return sameFile(file, t.File)
	case lang == script && t.File != "" && t.Status != failed:
		// A failure's file is where it was thrown, which may be any.
		return 0
	case lang == annotated && strings.Contains(t.ID, path.Base(bare)):
		return 4
	}
	return 1
}

// sameFile is above 0 if one path ends with the other: a report's may be absolute, or start at the runner's folder.
func sameFile(a, b string) int {
	b = strings.TrimPrefix(b, "./")
	if n := commonEnd(a, b); n > min(strings.Count(a, "/"), strings.Count(b, "/")) {
		return 4 * n
	}
	return 0
}

// commonEnd counts the elements that two paths end with.
func commonEnd(a, b string) (n int) {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for n < min(len(as), len(bs)) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// holds reports whether a file or package that did not load is the test's own. d may be nil.
func holds(broken, t receipt.TestCase, d *definition) bool {
	unit, suite := suiteOf(broken), suiteOf(t)
	if unit != "" && (suite == unit || strings.HasPrefix(suite, unit+nest) || !strings.Contains(unit, "/") && strings.HasPrefix(suite, unit+".")) {
		return true
	}
	if d == nil || d.lang == golang {
		return false
	}
	return sameFile(d.path, broken.Name) > 0 || d.lang == python && sameFile(d.path, strings.ReplaceAll(broken.Name, ".", "/")+".py") > 0
}
