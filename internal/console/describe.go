package console

import (
	"strings"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/text"
)

// Outcome returns "passed", or a verdict with its reason, such as "failed (timeout)".
func Outcome(v receipt.Verdict, reason receipt.Reason) string {
	s := text.Line(string(v), maxName)
	if reason != "" {
		s += " (" + text.Line(string(reason), maxName) + ")"
	}
	return s
}

// StepTitle returns one harmless line for r.Steps[i], as the live log called it.
func StepTitle(r *receipt.Receipt, i int) string {
	step := plan.Step{Name: r.Steps[i].Name, Argv: r.Steps[i].Argv}
	if i < len(r.Plan.Check.Steps) {
		step = r.Plan.Check.Steps[i]
	}
	return text.Line(step.Title(), maxName)
}

// Excerpt is the end of one stream of a step, as harmless text.
type Excerpt struct {
	// Stream is "stdout" or "stderr".
	Stream string
	Text   string
}

// Excerpts returns the end of each stream on which the last step of
// run.Receipts[i] wrote, at most lines lines and limit bytes of each. A check
// that passed has none. A log that cannot be read is replaced by the reason,
// since the verdict has to be shown whatever became of the log.
func Excerpts(run *receipt.Run, i, lines, limit int) []Excerpt {
	r := &run.Receipts[i]
	if r.Verdict == receipt.Passed || len(r.Steps) == 0 {
		return nil
	}
	step := r.Steps[len(r.Steps)-1]
	var excerpts []Excerpt
	add := func(stream string, log receipt.Log) {
		if log.KeptBytes == 0 {
			return
		}
		// Colours can be most of a log's bytes, and they are dropped.
		read := 4 * limit
		raw, err := run.Tail(i, log, read)
		if err != nil {
			raw = []byte("(the log cannot be read: " + err.Error() + ")")
		}
		s := string(raw)
		if err == nil && log.KeptBytes > int64(read) {
			s = "…" + s
		}
		s = text.Tail(s, limit)
		if last := text.LastLines(s, lines); len(last) < len(s) {
			s = text.Tail("…\n"+last, limit)
		}
		if strings.TrimSpace(s) != "" {
			excerpts = append(excerpts, Excerpt{Stream: stream, Text: s})
		}
	}
	add("stdout", step.Stdout)
	add("stderr", step.Stderr)
	return excerpts
}

// NotRun returns the checks of the plan that left no receipt, so that a part
// of a plan is never taken for the whole.
func NotRun(run *receipt.Run) []string {
	ran := make(map[string]bool, len(run.Receipts))
	for i := range run.Receipts {
		ran[run.Receipts[i].Check] = true
	}
	var names []string
	for _, name := range run.Summary.Planned {
		if !ran[name] {
			names = append(names, name)
		}
	}
	return names
}
