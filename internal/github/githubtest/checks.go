package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"unicode/utf8"
)

// CheckRun is one that the server holds.
type CheckRun struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Conclusion string `json:"conclusion"`
	StartedAt  string `json:"started_at,omitempty"`
	Output     `json:"output"`
}

// Output is what a check run shows.
type Output struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Text        string       `json:"text"`
	Count       int          `json:"annotations_count"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// Annotation is one of a check run.
type Annotation struct {
	Path      string `json:"path"`
	Line      int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Column    int    `json:"start_column"`
	EndColumn int    `json:"end_column"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// CheckRuns returns the check runs, oldest first.
func (s *Server) CheckRuns() []CheckRun { return snapshot(s, &s.checkRuns) }

// shown is the check run as the API tells of it: with a count of annotations only.
func (c CheckRun) shown() CheckRun {
	c.Annotations = nil
	return c
}

func (c CheckRun) problem() string {
	switch {
	case !slices.Contains([]string{"", "success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"}, c.Conclusion):
		return "conclusion is not a member of the list"
	case (c.Title != "" || c.Summary != "" || c.Text != "" || len(c.Annotations) > 0) && (c.Title == "" || c.Summary == ""):
		return "output needs a title and a summary"
	case len(c.Summary) > 65535 || utf8.RuneCountInString(c.Text) > 65535:
		return "summary or text exceeds 65535"
	case len(c.Annotations) > 50:
		return "no more than 50 annotations are allowed"
	}
	for _, a := range c.Annotations {
		switch {
		case a.Path == "" || a.Line < 1 || a.EndLine < a.Line || a.Message == "" || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level):
			return "an annotation lacks a required field"
		case utf8.RuneCountInString(a.Title) > 255 || len(a.Message) > 64<<10:
			return "an annotation is too long"
		case a.Line != a.EndLine && a.Column+a.EndColumn > 0:
			return "columns need a single line"
		}
	}
	return ""
}

func (s *Server) routeChecks(mux *http.ServeMux) {
	mux.HandleFunc("POST "+repoPath+"/check-runs", s.createCheckRun)
	mux.HandleFunc(repoPath+"/check-runs/{id}", s.checkRun)
	mux.HandleFunc("GET "+repoPath+"/commits/{sha}/check-runs", func(w http.ResponseWriter, r *http.Request) {
		var runs []CheckRun
		for _, c := range slices.Backward(s.checkRuns) {
			if c.HeadSHA == r.PathValue("sha") && c.Name == cmp.Or(r.FormValue("check_name"), c.Name) {
				runs = append(runs, c.shown())
			}
		}
		reply(w, http.StatusOK, map[string][]CheckRun{"check_runs": page(w, r, runs)})
	})
}

func (s *Server) createCheckRun(w http.ResponseWriter, r *http.Request) {
	c, ok := decode[CheckRun](w, r)
	switch {
	case !ok:
	case c.Name == "" || c.HeadSHA == "" || c.problem() != "":
		refuse(w, http.StatusUnprocessableEntity, cmp.Or(c.problem(), "name and head_sha are required"))
	default:
		c.ID, c.Count = s.nextID(), len(c.Annotations)
		s.checkRuns = append(s.checkRuns, &c)
		reply(w, http.StatusCreated, c.shown())
	}
}

func (s *Server) checkRun(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.checkRuns, func(c *CheckRun) bool { return c.ID == pathID(r) })
	if i < 0 {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	c := s.checkRuns[i]
	if r.Method == http.MethodPatch {
		update, ok := decode[CheckRun](w, r)
		if !ok {
			return
		}
		if problem := update.problem(); problem != "" {
			refuse(w, http.StatusUnprocessableEntity, problem)
			return
		}
		c.Conclusion = cmp.Or(update.Conclusion, c.Conclusion)
		if update.Title != "" {
			all := slices.Concat(c.Annotations, update.Annotations)
			c.Output = Output{update.Title, update.Summary, update.Text, len(all), all}
		}
	}
	reply(w, http.StatusOK, c.shown())
}
