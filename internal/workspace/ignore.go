package workspace

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

type ignoreRule struct {
	pattern
	negated bool
}

type ignoreRules []ignoreRule

func parseIgnore(data []byte, fold bool) ignoreRules {
	var rules ignoreRules
	for line := range lines(data) {
		if line == "" || line[0] == '#' {
			continue
		}
		line, negated := strings.CutPrefix(trimUnescapedSpaces(line), "!")
		if p, ok := parsePattern(line, fold); ok {
			rules = append(rules, ignoreRule{p, negated})
		}
	}
	return rules
}

// lines splits a file of rules as git does.
func lines(data []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.SplitSeq(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
			line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
			if !yield(line) {
				return
			}
		}
	}
}

func trimUnescapedSpaces(line string) string {
	end := 0
	for i := 0; i < len(line); i++ {
		if line[i] == ' ' {
			continue
		}
		if line[i] == '\\' {
			i++
		}
		end = min(i+1, len(line))
	}
	return line[:end]
}

// decide gives the word of the last rule that matches, if one does.
func (rules ignoreRules) decide(path string, isDir bool) (listed, decided bool) {
	for i := len(rules) - 1; i >= 0; i-- {
		if rules[i].matches(path, isDir) {
			return !rules[i].negated, true
		}
	}
	return false, false
}

// scope is a folder of a work tree, with the rules that hold in it. They are
// read only when a file is untracked or changed.
type scope struct {
	rules  *repoRules
	parent *scope
	// prefix is the path from the top of the work tree, with a slash unless it is empty.
	prefix string

	ignoreOnce sync.Once
	ignore     ignoreRules
	ignored    bool

	attrOnce sync.Once
	attrs    attrFile
}

// repoRules are the rules that come from outside the work tree.
type repoRules struct {
	top                  string
	fold                 func() bool
	ignore, sparse       func() ignoreRules
	userAttrs, infoAttrs func() attrFile
}

// newScope returns the scope of the history's folder.
func newScope(h *history) *scope {
	r := &repoRules{top: h.git.dir}
	if h.git.repo != nil {
		r.top = h.git.top
	}
	r.fold = func() bool { return h.config().enabled("core.ignorecase", false) }
	r.ignore = sync.OnceValue(func() ignoreRules {
		return slices.Concat(parseIgnore(h.userFile("core.excludesfile", "ignore"), r.fold()), parseIgnore(h.infoFile("exclude"), r.fold()))
	})
	r.sparse = sync.OnceValue(func() ignoreRules { return parseIgnore(h.infoFile("sparse-checkout"), r.fold()) })
	r.userAttrs = sync.OnceValue(func() attrFile { return parseAttrs(h.userFile("core.attributesfile", "attributes"), r.fold()) })
	r.infoAttrs = sync.OnceValue(func() attrFile { return parseAttrs(h.infoFile("attributes"), r.fold()) })
	s := &scope{rules: r}
	for _, name := range h.above {
		s = s.enter(name)
	}
	return s
}

func (s *scope) enter(name string) *scope {
	return &scope{rules: s.rules, parent: s, prefix: s.prefix + name + "/"}
}

// read is like git in that it follows no link, and takes a file that it cannot read for empty.
func (s *scope) read(name string) []byte {
	data, _ := readSmall(filepath.Join(s.rules.top, s.prefix, name), noFollow)
	return data
}

// isIgnored reports whether the folder, or one above it, is ignored.
func (s *scope) isIgnored() bool {
	s.ignoreOnce.Do(func() {
		if s.parent != nil {
			s.ignored = s.parent.ignores(s.prefix[len(s.parent.prefix):len(s.prefix)-1], true)
		}
		if !s.ignored {
			s.ignore = parseIgnore(s.read(".gitignore"), s.rules.fold())
		}
	})
	return s.ignored
}

// ignores reports whether git ignores an untracked name in the folder.
func (s *scope) ignores(name string, isDir bool) bool {
	if s.isIgnored() {
		return true
	}
	path := s.prefix + name
	for at := s; at != nil; at = at.parent {
		if ignored, decided := at.ignore.decide(path[len(at.prefix):], isDir); decided {
			return ignored
		}
	}
	ignored, _ := s.rules.ignore().decide(path, isDir)
	return ignored
}

// inSparseCheckout reports whether the sparse checkout's patterns ask for a file.
func (s *scope) inSparseCheckout(name string) bool {
	rules := s.rules.sparse()
	listed, decided := rules.decide(s.prefix+name, false)
	for at := s; !decided && at.parent != nil; at = at.parent {
		listed, decided = rules.decide(strings.TrimSuffix(at.prefix, "/"), true)
	}
	return listed || len(rules) == 0
}
