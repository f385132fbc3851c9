package receipt

// Summary is summary.json: the verdict of a whole run, bound to its receipts.
type Summary struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Reason is that of the first check with the overall verdict.
	Reason Reason      `json:"reason"`
	Tool   Tool        `json:"tool"`
	Plan   SummaryPlan `json:"plan"`
	// Planned names every check of the plan, whether it was selected or not.
	Planned []string `json:"planned"`
	// Checks are those that were run, in order.
	Checks []SummaryCheck `json:"checks"`
	// Scoreboard has a row for each patch, the best first.
	Scoreboard []Standing `json:"scoreboard,omitempty"`
}

// SummaryPlan identifies the plan of a run.
type SummaryPlan struct {
	Digest string `json:"digest"`
	From   string `json:"from"`
	Commit string `json:"commit,omitempty"`
}

// SummaryCheck points to one receipt.
type SummaryCheck struct {
	Check   string  `json:"check"`
	Patch   string  `json:"patch,omitempty"`
	Verdict Verdict `json:"verdict"`
	Reason  Reason  `json:"reason"`
	// Path is the receipt's, relative to the out folder.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Run is an out folder: a summary and the receipts that it points to.
type Run struct {
	// Dir is the out folder on this machine.
	Dir     string
	Summary Summary
	// Digest is "sha256:…" of summary.json.
	Digest string
	// Receipts are in the order of Summary.Checks.
	Receipts []Receipt
}
