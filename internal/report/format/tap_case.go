package format

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// tapPlacePattern matches where Test::More and bats say that a test failed.
var tapPlacePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:in test file|^\s*(?:Failed test )?at) (.+?),? line (\d{1,9})\b`)
})

// toCase describes a point, as the nth of its level.
func (p *tapPoint) toCase(nth int) Case {
	c := Case{Name: p.name, Status: Passed, Duration: p.duration, Message: p.reason}
	if c.Name == "" {
		c.Name = "test " + strconv.Itoa(cmp.Or(p.number, nth))
	}
	if p.yaml != nil {
		c.File, c.Line = p.yaml.place()
		if ms, err := strconv.ParseFloat(p.yaml.get("duration_ms"), 64); err == nil {
			c.Duration = linesDuration(ms, time.Millisecond)
		}
	}
	switch {
	case p.skip || p.todo:
		c.Status = Skipped
	case !p.ok:
		c.Status = Failed
		p.explain(&c)
	}
	return c
}

func (p *tapPoint) explain(c *Case) {
	comments := p.after.String()
	c.Message = cmp.Or(p.yaml.get("error"), p.yaml.get("message"), c.Message)
	if p.yaml != nil {
		rest := p.yaml.rest.String()
		c.Detail = linesJoin("\n", linesJoin("\n", c.Message, p.yaml.get("stack")), rest)
		c.Message = cmp.Or(c.Message, rest)
	}
	c.Detail = linesJoin("\n", c.Detail, comments)
	c.Message = linesClip(strings.TrimSpace(cmp.Or(c.Message, comments)), MaxMessage)
	if match := tapPlacePattern().FindStringSubmatch(comments[:min(len(comments), MaxMessage)]); match != nil && c.File == "" {
		c.File = strings.Clone(match[1])
		c.Line, _ = strconv.Atoi(match[2])
	}
	if p.yaml.find("exitCode") == nil || !tapScript(p.name) {
		return
	}
	// The process for a file failed. node gives it line 1, and prints its stderr as comments before it.
	output := cmp.Or(p.yaml.get("stderr"), p.before)
	c.Kind, c.File, c.Line = Unloadable, cmp.Or(c.File, p.name), 0
	if p.yaml.get("signal") != "" {
		c.Kind = Crash
	}
	c.Detail = linesJoin("\n", tapUnescape(p.before), c.Detail)
	for line := range strings.Lines(output) {
		if kind, _, ok := strings.Cut(line, ": "); ok && line[0] != ' ' && strings.Contains(kind, "Error") {
			c.Message = linesClip(tapUnescape(strings.TrimSpace(line)), MaxMessage)
		}
	}
}

func tapScript(name string) bool {
	switch path.Ext(name) {
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx":
		return true
	}
	return false
}

// isNodeFile says whether node made the point for a file. Only its name tells, and from Node 22 that is relative.
func (p *tapPoint) isNodeFile() bool {
	if p.depth > 0 || !tapScript(p.name) || p.yaml.find("duration_ms") == nil {
		return false
	}
	return p.name[0] == '/' || p.name[1] == ':' ||
		!strings.Contains(p.name, " ") && (strings.Contains(p.name, "test") || strings.Contains(p.name, "spec"))
}
