package annotate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/org/verify-action/internal/console"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/text"
)

const annotationLines = 30

// runAnnotations returns the warnings and then the errors, which so end the step's log.
func runAnnotations(run *receipt.Run) []annotation {
	return append(warningAnnotations(run), checkAnnotations(run)...)
}

func checkAnnotations(run *receipt.Run) []annotation {
	var all []annotation
	for _, i := range worstFirst(run) {
		r := &run.Receipts[i]
		if r.Verdict == receipt.Passed {
			break
		}
		// The log shows no title, so the message says it again.
		title := text.Line(r.Check, maxName) + ": " + console.Outcome(r.Verdict, r.Reason)
		a := annotation{level: levelError, title: title, message: title + ". " + text.Line(r.Message, maxLine)}
		if len(all) < maxPerLevel {
			a.message += logTails(run, i, maxMessage-len(a.message))
		}
		all = append(all, a)
	}
	return fold(all, "more checks did not pass", func(a annotation) string { return a.title })
}

// logTails returns at most room bytes. What one stream does not need goes to the other.
func logTails(run *receipt.Run, i, room int) string {
	excerpts := console.Excerpts(run, i, annotationLines, room)
	headings := make([]string, len(excerpts))
	for n, e := range excerpts {
		headings[n] = fmt.Sprintf("\n\nEnd of step %d's %s:\n", len(run.Receipts[i].Steps), e.Stream)
		room -= len(headings[n])
	}
	var b strings.Builder
	for n, e := range excerpts {
		share := room
		if n+1 < len(excerpts) {
			share -= min(room/2, len(excerpts[n+1].Text))
		}
		tail := text.Tail(e.Text, share)
		room -= len(tail)
		b.WriteString(headings[n] + tail)
	}
	return b.String()
}

// warningAnnotations gives a warning that several checks share only once.
func warningAnnotations(run *receipt.Run) []annotation {
	var warnings []string
	checks := map[string][]string{}
	for i := range run.Receipts {
		r := &run.Receipts[i]
		for _, w := range r.Warnings {
			if checks[w] == nil {
				warnings = append(warnings, w)
			}
			checks[w] = append(checks[w], r.Check)
		}
	}
	all := make([]annotation, len(warnings))
	for n, w := range warnings {
		names := text.Line(strings.Join(checks[w], ", "), maxName)
		all[n] = annotation{level: levelWarning, title: names, message: names + ": " + text.Line(w, maxLine)}
	}
	return fold(all, "more warnings", func(a annotation) string { return a.message })
}

// fold makes the last annotation that GitHub will take list those that it would drop.
func fold(all []annotation, what string, line func(annotation) string) []annotation {
	if len(all) <= maxPerLevel {
		return all
	}
	rest := all[maxPerLevel-1:]
	title := fmt.Sprintf("%d %s", len(rest), what)
	lines := []string{title + "; see the job summary."}
	for _, a := range rest {
		lines = append(lines, line(a))
	}
	return append(all[:maxPerLevel-1], annotation{level: rest[0].level, title: title, message: strings.Join(lines, "\n")})
}

func errorAnnotation(verdict receipt.Verdict, reason receipt.Reason, err error) annotation {
	a := annotation{level: levelError, title: "verify-action: " + console.Outcome(verdict, reason), message: err.Error()}
	var located interface {
		Location() (file string, line int)
	}
	if errors.As(err, &located) {
		a.file, a.line = located.Location()
	}
	return a
}

// worstFirst returns the indexes of run.Receipts: failed, blocked, then
// passed, so that what a limit cuts off is what matters least.
func worstFirst(run *receipt.Run) []int {
	var failed, blocked, passed []int
	for i := range run.Receipts {
		switch run.Receipts[i].Verdict {
		case receipt.Passed:
			passed = append(passed, i)
		case receipt.Failed:
			failed = append(failed, i)
		default:
			blocked = append(blocked, i)
		}
	}
	return append(append(failed, blocked...), passed...)
}
