package format

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

type sarifRule struct{ id, level, description string }

// sarifTextKey names a message of a rule, or with no rule one of the whole tool.
type sarifTextKey struct {
	rule *sarifRule
	id   string
}

// sarifRun holds the tables that results refer to.
type sarifRun struct {
	tool        string
	driverRules []*sarifRule
	rules       map[string]*sarifRule
	texts       map[sarifTextKey]string
	artifacts   []sarifArtifact
	bases       map[string]sarifArtifact
	bytes       int
}

// fits says whether an entry may be kept. Once one may not, none may, so indexes stay true.
func (run *sarifRun) fits(size int) bool {
	run.bytes = min(run.bytes+128+size, sarifTableBytes)
	return run.bytes < sarifTableBytes
}

func (j *jsonReader) sarifTool(run *sarifRun) {
	j.object(func(key string) {
		switch key {
		case "driver":
			if j.peek() == '{' {
				j.format = SARIF
			}
			j.sarifComponent(run, true)
		case "extensions":
			j.array(func() { j.sarifComponent(run, false) })
		default:
			j.skip()
		}
	})
}

func (j *jsonReader) sarifComponent(run *sarifRun, driver bool) {
	j.object(func(key string) {
		switch {
		case key == "name" && driver:
			run.tool = j.text(MaxName)
		case key == "globalMessageStrings":
			j.sarifTexts(run, nil)
		case key == "rules":
			j.array(func() {
				if rule := j.sarifRule(run); run.fits(len(rule.id) + len(rule.description)) {
					run.rules[rule.id] = rule
					if driver {
						run.driverRules = append(run.driverRules, rule)
					}
				}
			})
		default:
			j.skip()
		}
	})
}

func (j *jsonReader) sarifRule(run *sarifRun) *sarifRule {
	rule := &sarifRule{}
	j.object(func(key string) {
		switch key {
		case "id":
			rule.id = j.text(MaxName)
		case "defaultConfiguration":
			j.field("level", func() { rule.level = j.text(16) })
		case "shortDescription":
			rule.description = j.sarifMessage().text
		case "messageStrings":
			j.sarifTexts(run, rule)
		default:
			j.skip()
		}
	})
	return rule
}

func (j *jsonReader) sarifTexts(run *sarifRun, rule *sarifRule) {
	j.object(func(id string) {
		if text := j.sarifMessage().text; run.fits(len(id) + len(text)) {
			run.texts[sarifTextKey{rule, id}] = text
		}
	})
}

func (run *sarifRun) finding(r *sarifResult) Case {
	rule := run.rules[r.ruleID]
	if (rule == nil || r.ruleID == "") && !r.extension && r.ruleIndex >= 0 && r.ruleIndex < len(run.driverRules) {
		rule = run.driverRules[r.ruleIndex]
	}
	if rule == nil {
		rule = &sarifRule{}
	}
	m := r.message
	text := cmp.Or(m.text, run.texts[sarifTextKey{rule, m.id}], run.texts[sarifTextKey{nil, m.id}])
	if text == "" {
		text = linesJoin(": ", cmp.Or(rule.description, m.id), strings.Join(m.arguments, ", "))
	} else if m.text == "" || len(m.arguments) > 0 {
		text = sarifFill(text, m.arguments)
	}
	c := Case{
		Suite: run.tool, Name: cmp.Or(r.ruleID, rule.id, run.tool), Status: Failed, Kind: Finding,
		Level: cmp.Or(r.level, rule.level, "warning"), File: run.path(r.artifact), Message: text,
	}
	if c.Level != "error" && c.Level != "warning" || r.level == "" && r.kind != "" && r.kind != "fail" {
		c.Level = "notice"
	}
	if c.File != "" {
		c.Line = r.line
	}
	return c
}

// path joins an artifact to its relative bases. An absolute base only says where the checkout was, and is left off.
func (run *sarifRun) path(a sarifArtifact) string {
	const maxBases = 16
	if a.uri == "" && a.index >= 0 && a.index < len(run.artifacts) {
		a = run.artifacts[a.index]
	}
	path := a.uri
	for i := 0; i < maxBases && path != "" && len(path) < MaxMessage && !sarifAbsolute(path); i++ {
		if a = run.bases[a.base]; a.uri == "" || sarifAbsolute(a.uri) {
			break
		}
		path = strings.TrimSuffix(a.uri, "/") + "/" + path
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

func sarifAbsolute(uri string) bool {
	first, _, _ := strings.Cut(uri, "/")
	return first == "" || strings.Contains(first, ":")
}

// sarifFill puts arguments in place of {0}, {1} and so on. A doubled brace stands for one.
func sarifFill(template string, arguments []string) string {
	var text strings.Builder
	for i := 0; i < len(template) && text.Len() < MaxMessage; i++ {
		rest := template[i:]
		if strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}") {
			i++
		} else if rest[0] == '{' {
			digits, _, closed := strings.Cut(rest[1:min(len(rest), 5)], "}")
			if n, err := strconv.Atoi(digits); closed && err == nil && n >= 0 && n < len(arguments) {
				text.WriteString(arguments[n])
				i += len(digits) + 1
				continue
			}
		}
		text.WriteByte(rest[0])
	}
	return text.String()
}
