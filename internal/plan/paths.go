package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// workspaceRoot is where the sandbox shows the workspace.
	workspaceRoot = "/workspace"
	// maxPath is Linux's PATH_MAX.
	maxPath = 4096
	// maxBraces bounds a glob's {a,b} groups, since each multiplies the cost of a match.
	maxBraces = 8
)

func checkPath(p string) error {
	switch {
	case strings.TrimSpace(p) == "":
		return fmt.Errorf("%s is empty; give a path or remove it", quote(p))
	case len(p) > maxPath:
		return fmt.Errorf("%s is longer than %d bytes", quote(p), maxPath)
	case strings.ContainsFunc(p, unicode.IsControl) || !utf8.ValidString(p):
		return fmt.Errorf("%s holds a control character or is not UTF-8", quote(p))
	case p == "~" || strings.HasPrefix(p, "~/") || (len(p) > 2 && (p[1:3] == `:\` || p[1:3] == ":/")):
		return errOutside(p)
	case strings.Contains(p, "${") || strings.HasPrefix(p, "$") && strings.Contains(p, "/"):
		return fmt.Errorf("%s has a variable, and paths are not expanded; write the path itself", quote(p))
	}
	return nil
}

func errOutside(p string) error {
	return fmt.Errorf("%s is outside the workspace; give a relative path that stays inside it", quote(p))
}

func errBackslash(p string) error {
	return fmt.Errorf("%s has a backslash; write %s", quote(p), quote(strings.ReplaceAll(p, `\`, "/")))
}

// cutWorkspace turns /workspace/x into ./x.
func cutWorkspace(p string) (string, bool) {
	if rest, ok := strings.CutPrefix(p, workspaceRoot); ok && (rest == "" || rest[0] == '/') {
		return "." + rest, true
	}
	return p, false
}

func escapes(clean string) bool {
	return path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../")
}

func cleanWorkdir(dir string) (string, error) {
	if err := checkPath(dir); err != nil {
		return "", err
	}
	if strings.Contains(dir, `\`) {
		return "", errBackslash(dir)
	}
	rel, _ := cutWorkspace(dir)
	if rel = path.Clean(rel); escapes(rel) {
		return "", errOutside(dir)
	}
	return rel, nil
}

func checkGlob(glob string) error {
	if err := checkPath(glob); err != nil {
		return err
	}
	// Any other backslash is far more likely a Windows path than an escape.
	unescaped := strings.NewReplacer(`\[`, "", `\]`, "", `\{`, "", `\}`, "", `\,`, "", `\!`, "").Replace(glob)
	switch {
	case strings.Contains(unescaped, `\`):
		return errBackslash(glob)
	case strings.HasPrefix(path.Clean(glob), "!"):
		return fmt.Errorf(`%s starts with !, and a glob cannot be negated; list what you mean, or write \! for the character`, quote(glob))
	case !doublestar.ValidatePattern(glob) || !doublestar.ValidatePattern(path.Clean(glob)):
		return fmt.Errorf("%s is not a valid glob: close each [ and {, or put a backslash before it", quote(glob))
	case strings.Count(unescaped, "{") > maxBraces:
		return fmt.Errorf("%s has more than %d {…} groups; split it into several globs", quote(glob), maxBraces)
	}
	// What follows a wildcard or sits in braces cannot be resolved by reading it.
	if i := strings.IndexAny(glob, "*?[{"); i >= 0 {
		words := strings.FieldsFunc(glob[i:], func(r rune) bool { return strings.ContainsRune("/{},", r) })
		if slices.Contains(words, "..") {
			return fmt.Errorf("%s has .. after a wildcard or in braces, which could lead outside the workspace; remove it", quote(glob))
		}
	}
	return nil
}

// cleanArtifact returns glob relative to workdir.
func cleanArtifact(glob, workdir string) (string, error) {
	if err := checkGlob(glob); err != nil {
		return "", err
	}
	rel, rooted := cutWorkspace(glob)
	if rel = path.Clean(rel); rooted && !escapes(rel) {
		rel = relativeTo(workdir, rel)
	}
	if path.IsAbs(rel) || (rooted && escapes(path.Clean("."+glob[len(workspaceRoot):]))) || escapes(path.Join(workdir, rel)) {
		return "", errOutside(glob)
	}
	return rel, nil
}

// relativeTo rewrites target, a clean path from the root, to start at dir.
func relativeTo(dir, target string) string {
	up := "."
	for ; dir != "."; dir = path.Dir(dir) {
		if rest, ok := strings.CutPrefix(target+"/", dir+"/"); ok {
			return path.Join(up, rest)
		}
		up += "/.."
	}
	return path.Join(up, target)
}

func cleanExclude(glob string) (string, error) {
	if err := checkGlob(glob); err != nil {
		return "", err
	}
	rel, _ := cutWorkspace(glob)
	anchored := rel[0] == '/' || strings.Contains(strings.TrimRight(rel, "/"), "/")
	explicit := rel[0] == '/' || strings.HasPrefix(rel, "./")
	switch rel = path.Clean("./" + rel); {
	case escapes(rel):
		return "", errOutside(glob)
	case rel == ".":
		return "", fmt.Errorf("%s would hide the whole workspace; name what to hide", quote(glob))
	case explicit || (anchored && !strings.Contains(rel, "/")):
		return "/" + rel, nil
	}
	return rel, nil
}

// appendNew adds item unless list has it.
func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
