package plan

import (
	"maps"
	"slices"
	"strings"
)

const (
	maxChecks    = 256
	maxCheckName = 64
	// maxEntries bounds each env and each list of globs.
	maxEntries = 1000
)

// A new key is a row in one of the three tables below, a field for it in
// plan.go, and its place in schema/plan.schema.json and docs/plan.md. A key
// without a row is refused: a setting that was ignored could turn into a false pass.

// planFields fill in defaults, from which each of p's checks then starts.
func (d *decoder) planFields(p *Plan, defaults *Check) []field {
	return slices.Concat(
		[]field{{"version", d.version}},
		d.sharedFields(defaults),
		[]field{{"checks", func(n *node) { d.checks(n, p, *defaults) }}},
	)
}

func (d *decoder) checkFields(p *Plan, c *Check) []field {
	var typed typedGlobs
	return append(slices.Concat(d.sharedFields(c), []field{
		{"workdir", func(n *node) { d.set(&c.Workdir, n, "workdir", cleanWorkdir) }},
		{"steps", func(n *node) { c.Steps = d.steps(n, "steps") }},
		{"artifacts", func(n *node) {
			c.Artifacts = d.globs(n, "artifacts", func(glob string) (string, error) {
				typed.artifacts = append(typed.artifacts, glob)
				p.written[c.Name] = typed
				return cleanArtifact(glob, c.Workdir)
			})
		}},
		{"reports", func(n *node) {
			c.Reports = d.globs(n, "reports", func(glob string) (string, error) {
				typed.reports = append(typed.reports, glob)
				p.written[c.Name] = typed
				return cleanReport(glob, c.Workdir)
			})
		}},
		{"exclude", func(n *node) { c.Exclude = d.globs(n, "exclude", cleanExclude) }},
		{"sources", func(n *node) { c.Sources = d.globs(n, "sources", cleanExclude) }},
		{"network", func(n *node) { d.set(&c.Network, n, "network", cleanNetwork) }},
		{"without", func(n *node) { c.Without = d.without(n) }},
		{"prepare", func(n *node) { d.prepare(n, c) }},
		{"setup", func(n *node) { c.Setup = d.steps(n, "setup") }},
		{"services", func(n *node) { d.services(n, c) }},
		{"mounts", func(n *node) { c.Mounts = d.places(n, "mounts") }},
		{"git", func(n *node) { c.Git = d.boolean(n, "git") }},
	}), d.examinerFields(c)...)
}

func (d *decoder) stepFields(s *Step) []field {
	return []field{
		{"name", func(n *node) { s.Name, _ = d.text(n, "name") }},
		{"argv", func(n *node) { s.Argv = d.argv(n) }},
		{"run", func(n *node) { s.Run, _ = d.text(n, "run") }},
		{"shell", func(n *node) { s.Shell, _ = d.text(n, "shell") }},
	}
}

// sharedFields can be set for the whole plan and again for one check.
func (d *decoder) sharedFields(c *Check) []field {
	return []field{
		{"image", func(n *node) { d.image(n, &c.Image, &c.ImageAt); c.ImageContext = "" }},
		{"image-context", func(n *node) { d.set(&c.ImageContext, n, "image-context", cleanWorkdir) }},
		{"limits", func(n *node) { d.limits(n, &c.Limits) }},
		{"env", func(n *node) { d.env(n, c.Env) }},
	}
}

func (d *decoder) plan(root *node) *Plan {
	p := &Plan{written: map[string]typedGlobs{}}
	defaults := newCheck()
	// Keys that start with x- are there to hold anchors.
	top := *root
	top.pairs = slices.DeleteFunc(slices.Clone(root.pairs), func(p pair) bool { return strings.HasPrefix(p.key.text, "x-") })
	if d.object(&top, "the plan", d.planFields(p, &defaults)) && root.get("checks") == nil {
		d.errs.add(root.at, `the plan has no checks; add "checks:" with at least one`)
	}
	return p
}

func (d *decoder) version(n *node) {
	if v, ok := d.text(n, "version"); ok && v != "1" && v != "1.0" {
		d.errs.add(n.at, "unknown version %s; this release reads version 1", quote(v))
	}
}

func (d *decoder) checks(n *node, p *Plan, defaults Check) {
	switch {
	case n.kind == nullKind || (n.kind == mapKind && len(n.pairs) == 0):
		d.errs.add(n.at, `the plan has no checks; add at least one, indented under "checks:"`)
		return
	case n.kind != mapKind:
		d.errs.add(n.at, "checks must map names to checks, as in checks: {unit: {steps: […]}}, but is %s", n.describe())
		return
	case len(n.pairs) > maxChecks:
		d.errs.add(n.pairs[maxChecks].key.at, "a plan can have at most %d checks; split it", maxChecks)
		return
	}
	folders := map[string]string{}
	for _, entry := range n.pairs {
		name, at := entry.key.text, entry.key.at
		if other, taken := folders[strings.ToLower(name)]; taken {
			d.errs.add(at, "checks %s and %s differ only by case, and would share a folder on some systems; rename one", quote(other), quote(name))
		}
		folders[strings.ToLower(name)] = name
		if !madeOf(name, "_-") || len(name) > maxCheckName {
			d.errs.add(at, "%s cannot name a check: use up to %d letters, digits, _ and -, as in %q", quote(name), maxCheckName, nearestName(name))
		}
		c := defaults
		c.Name, c.Env = name, maps.Clone(defaults.Env)
		if d.object(entry.value, "check "+quote(name), d.checkFields(p, &c)) {
			if entry.value.get("steps") == nil {
				var hasPreset bool
				if p.written[name], hasPreset = c.usePreset(p.written[name]); !hasPreset && !d.failedWithin(entry.value) {
					d.errs.add(at, `check %s has no steps; add "steps:" with at least one`, quote(name))
				}
			}
			d.finishExaminer(entry.value, &c)
			if c.ImageAt.Line == 0 && !d.strayTopKey {
				d.errs.add(at, `check %s has no image; add "image:" to it or at the top of the plan`, quote(name))
			}
		}
		p.Checks = append(p.Checks, c)
	}
}

func nearestName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !madeOf(string(r), "_-") }), "-")
	if name == "" {
		return "unit"
	}
	return name[:min(len(name), maxCheckName)]
}

func (d *decoder) steps(n *node, key string) []Step {
	items := n.asList()
	if len(items) == 0 {
		d.errs.add(n.at, `%s is empty, and a check with no steps proves nothing; add one, such as "- run: make test"`, key)
	}
	steps := []Step{}
	for _, item := range items {
		if item.kind == scalarKind {
			d.errs.add(item.at, "a step needs run or argv: write run: %s", quote(item.text))
			continue
		}
		var s Step
		if d.object(item, "a step", d.stepFields(&s)) && !d.failedWithin(item) {
			key, err := s.finish()
			if item.get("run") != nil && item.get("argv") != nil {
				key, err = "", errArgvAndRun // Even if run is empty.
			}
			if err != nil {
				if value := item.get(key); value != nil {
					item = value
				}
				d.errs.add(item.at, "%v", err)
			}
		}
		steps = append(steps, s)
	}
	return steps
}

func (d *decoder) argv(n *node) []string {
	if n.kind == scalarKind && strings.ContainsAny(n.text, " \t\n,") {
		d.fail(n, "argv %s is ambiguous as one string: write a list, as in [go, test], or use run for a shell's command", quote(n.text))
	}
	argv := []string{}
	for _, item := range n.asList() {
		if item.kind == nullKind && item.text != "" {
			argv = append(argv, item.text) // ~ and null are words here, as true is.
		} else if arg, ok := d.text(item, "an item of argv"); ok {
			argv = append(argv, arg)
		} else {
			d.failed[n] = true
		}
	}
	return argv
}

func (d *decoder) limits(n *node, l *Limits) {
	var fields []field
	for _, key := range LimitKeys() {
		fields = append(fields, field{key, func(n *node) {
			if value, ok := d.text(n, key); ok {
				if err := l.Set(key, value); err != nil {
					d.fail(n, "%v", err)
				}
			}
		}})
	}
	d.object(n, "limits", fields)
}

func (d *decoder) env(n *node, env map[string]string) {
	if n.kind != mapKind && n.kind != nullKind {
		d.fail(n, "env must be a map, with NAME: value on each line, but is %s", n.describe())
	}
	if len(n.pairs) > maxEntries {
		d.fail(n, "env can have at most %d variables", maxEntries)
		return
	}
	for _, p := range n.pairs {
		name := p.key.text
		if p.value.kind == nullKind && isEnvName(name) {
			d.fail(p.key, `env: %s has no value, and nothing of the host's environment is passed on; give it one, or write %q`, quote(name), p.value.text)
		} else if err := checkEnv(name, p.value.text); err != nil {
			d.fail(p.key, "env: %v", err)
		} else {
			env[name], _ = d.text(p.value, "env: "+quote(name))
		}
	}
}
