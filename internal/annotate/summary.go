package annotate

import (
	"fmt"
	"strings"

	"github.com/org/verify-action/internal/console"
	"github.com/org/verify-action/internal/receipt"
	"github.com/org/verify-action/internal/text"
)

const (
	summaryLines = 60
	summaryBytes = 8 << 10
	maxWarnings  = 20

	// The budgets, in bytes, leave room for the footer, and for masking, which can lengthen a summary.
	tableBudget   = maxSummary / 4
	detailsBudget = maxSummary * 3 / 4
)

func runSummary(run *receipt.Run) string {
	var b strings.Builder
	order := worstFirst(run)
	b.WriteString(headline(run))

	b.WriteString("| Check | Verdict | Time | Why |\n|---|---|--:|---|\n")
	for n, i := range order {
		if b.Len() > tableBudget {
			fmt.Fprintf(&b, "| and %d more | | | |\n", len(order)-n)
			break
		}
		b.WriteString(row(&run.Receipts[i]))
	}
	b.WriteString("\n")
	if names := console.NotRun(run); len(names) > 0 {
		fmt.Fprintf(&b, "In the plan, but not run: %s\n\n", code(strings.Join(names, ", "), maxLine))
	}

	for n, i := range order {
		section := details(run, i)
		if b.Len()+len(section) > detailsBudget {
			fmt.Fprintf(&b, "There is no room for the details of %s. The receipts have them.\n\n", text.Count(len(order)-n, "more check"))
			break
		}
		b.WriteString(section)
	}
	if run.Digest != "" {
		fmt.Fprintf(&b, "Digest of summary.json: %s\n\n", code(run.Digest, maxName))
	}
	return b.String()
}

func headline(run *receipt.Run) string {
	same := 0
	for i := range run.Receipts {
		if run.Receipts[i].Verdict == run.Summary.Verdict {
			same++
		}
	}
	count := text.Count(len(run.Receipts), "check")
	if same != len(run.Receipts) {
		count = fmt.Sprintf("%d of %s", same, count)
	}
	icon, word := badge(run.Summary.Verdict)
	return fmt.Sprintf("### %s %s %s\n\n", icon, count, word)
}

func badge(v receipt.Verdict) (icon, markdown string) {
	switch v {
	case receipt.Passed:
		return "✅", string(v)
	case receipt.Failed:
		return "❌", string(v)
	case receipt.Blocked:
		return "⛔", string(v)
	default:
		return "❔", code(string(v), maxName)
	}
}

func row(r *receipt.Receipt) string {
	var why []string
	if r.Verdict != receipt.Passed {
		why = append(why, code(string(r.Reason), maxName), code(r.Message, 300))
	}
	if len(r.Warnings) > 0 {
		why = append(why, "⚠️ "+text.Count(len(r.Warnings), "warning"))
	}
	icon, word := badge(r.Verdict)
	return fmt.Sprintf("| %s | %s %s | %s | %s |\n", cell(code(r.Check, maxName)), icon, cell(word), text.Millis(r.ElapsedMs), cell(strings.Join(why, " ")))
}

func details(run *receipt.Run, i int) string {
	r := &run.Receipts[i]
	var b strings.Builder
	icon, _ := badge(r.Verdict)
	// Markdown is not read inside <summary>, so a code span would not protect the name.
	fmt.Fprintf(&b, "<details><summary>%s %s</summary>\n\n", icon, htmlCode(r.Check, maxName))

	item := func(label, value string) {
		if value = code(value, maxLine); value != "" {
			fmt.Fprintf(&b, "- %s: %s\n", label, value)
		}
	}
	item("Result", r.Message)
	for n, w := range r.Warnings {
		if n == maxWarnings {
			fmt.Fprintf(&b, "- and %s, in the receipt\n", text.Count(len(r.Warnings)-n, "more warning"))
			break
		}
		item("Warning", w)
	}
	item("Image", r.Image.Ref)
	if !strings.HasSuffix(r.Image.Ref, r.Image.Digest) {
		item("Image digest", r.Image.Digest)
	}
	if r.Source.Dirty {
		item("Commit, with changes", r.Source.Commit)
	} else {
		item("Commit", r.Source.Commit)
	}
	item("Backend", console.Backend(r.Sandbox))
	item("Tried to reach", strings.Join(console.Denials(r.Network), "; "))
	item("Enforced", strings.Join(r.Sandbox.Enforced, ", "))
	item("Artifacts not found", strings.Join(r.MissingArtifacts, ", "))
	if n := len(r.Steps); n > 0 && r.Verdict != receipt.Passed {
		item(fmt.Sprintf("Step %d, exit code %d", n, r.Steps[n-1].ExitCode), console.StepTitle(r, n-1))
	}
	b.WriteString("\n")
	for _, e := range console.Excerpts(run, i, summaryLines, summaryBytes) {
		fmt.Fprintf(&b, "End of its %s:\n\n%s", e.Stream, pre(e.Text))
	}
	b.WriteString("</details>\n\n")
	return b.String()
}

func errorSummary(verdict receipt.Verdict, reason receipt.Reason, err error) string {
	icon, word := badge(verdict)
	heading := strings.TrimSpace(fmt.Sprintf("### %s No check was judged: %s %s", icon, word, code(string(reason), maxName)))
	return heading + "\n\n" + pre(text.Block(err.Error(), summaryBytes))
}
