package receipt

// Summary is summary.json: the verdict of a whole run, bound to its receipts.
type Summary struct {
	SchemaVersion int     `json:"schemaVersion"`
	Verdict       Verdict `json:"verdict"`
	// Reason is that of the first check with the overall verdict.
	Reason Reason      `json:"reason"`
	Tool   Tool        `json:"tool"`
	Plan   SummaryPlan `json:"plan"`
	// Signature is set by Out.Finish.
	Signature Signature `json:"signature"`
	// Planned names every check of the plan, whether it was selected or not.
	Planned []string `json:"planned"`
	// Shard is set if this run is one part of a larger one.
	Shard *Shard `json:"shard,omitempty"`
	// Jobs names the folders, CHECK or CHECK@PATCH, of all shards together. Only a shard and a merged run have it.
	Jobs []string `json:"jobs,omitempty"`
	// Checks are those that were run, in order.
	Checks []SummaryCheck `json:"checks"`
	// Scoreboard has a row for each patch, the best first.
	Scoreboard []Standing `json:"scoreboard,omitempty"`
}

// Shard says which part of a run this is, and what the parts must agree on.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Commit and Tree are the source before any patch. A shard with no work has no receipt to name them.
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
	// Patches is "sha256:…" of the names and bytes of all shards' patches, if there are any.
	Patches string `json:"patches,omitempty"`
}

// Share is the shard's part of all jobs. They are dealt out in turn, so that a slow check is spread over the shards.
func Share[T any](s Shard, jobs []T) []T {
	var share []T
	for i, job := range jobs {
		if s.Count > 0 && i%s.Count == s.Index-1 {
			share = append(share, job)
		}
	}
	return share
}

// Idle reports whether this is a shard that was dealt no job, the one kind of run that may have no receipt.
func (s *Summary) Idle() bool {
	return s.Shard != nil && len(s.Checks) == 0 && len(s.Jobs) > 0 && len(s.Jobs) < s.Shard.Index && s.Shard.Index <= s.Shard.Count
}

// Overall is the verdict that the checks add up to.
func (s *Summary) Overall() (Verdict, Reason) {
	if s.Idle() {
		return Skipped, ""
	}
	return overall(s.Checks)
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
