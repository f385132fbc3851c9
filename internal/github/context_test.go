package github

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/verify-action/internal/github/githubtest"
)

func TestContextFromEnv(t *testing.T) {
	for _, c := range []struct {
		name, event string
		want        Context
	}{
		{"push", `{}`, Context{HeadSHA: "sha"}},
		{"pull_request", `{"pull_req`, Context{HeadSHA: "sha"}},
		{"pull_request", "\uFEFF" + string(githubtest.Event(false)), Context{PullRequest: 7, HeadSHA: githubtest.HeadSHA, BaseSHA: githubtest.BaseSHA, BaseRef: "main"}},
		{"pull_request_target", `{"pull_request":{"number":1,"labels":[{"name":"x"}],"head":{"sha":"h","repo":null},"base":{"repo":{"id":1}}}}`,
			Context{PullRequest: 1, HeadSHA: "h", Fork: true, Labels: []string{"x"}}},
		{"merge_group", `{"merge_group":{"head_sha":"h","base_sha":"b","base_ref":"refs/heads/v/1","head_ref":"refs/heads/gh-readonly-queue/v/1/pr-12-ab12"}}`,
			Context{PullRequest: 12, HeadSHA: "h", BaseSHA: "b", BaseRef: "v/1"}},
		{"workflow_run", `{"repository":{"id":1},"workflow_run":{"head_sha":"h","head_repository":{"id":1},"pull_requests":[{"number":9,"base":{"repo":{"id":5}}},{"number":3,"base":{"sha":"b","ref":"main","repo":{"id":1}}}]}}`,
			Context{PullRequest: 3, HeadSHA: "h", BaseSHA: "b", BaseRef: "main"}},
		{"workflow_run", `{"repository":{"id":1},"workflow_run":{"head_sha":"h","head_repository":{"id":2},"pull_requests":[]}}`, Context{HeadSHA: "h", Fork: true}},
	} {
		path := filepath.Join(t.TempDir(), "event.json")
		must(t, os.WriteFile(path, []byte(c.event), 0o644))
		env := map[string]string{"GITHUB_EVENT_NAME": c.name, "GITHUB_EVENT_PATH": path, "GITHUB_SHA": "sha"}
		c.want.APIURL, c.want.ServerURL, c.want.EventName, c.want.SHA = defaultAPIURL, defaultServerURL, c.name, "sha"
		if diff := cmp.Diff(c.want, ContextFromEnv(lookup(env))); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(githubtest.Event(true))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"pull_request", "merge_group", "workflow_run", "push"} {
			c := Context{EventName: name}
			if c.readEvent(bytes.NewReader(data)); name == "push" && c.PullRequest != 0 {
				t.Error("a push has a pull request")
			}
		}
	})
}

func FuzzBackendIDs(f *testing.F) {
	f.Add(githubtest.RuntimeToken())
	f.Fuzz(func(t *testing.T, token string) {
		if run, job, ok := backendIDs(token); ok != (run != "" && job != "") {
			t.Errorf("got %q, %q, %v", run, job, ok)
		}
	})
}
