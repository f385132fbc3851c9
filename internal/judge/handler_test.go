package judge

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/verify-action/internal/plan"
	"github.com/org/verify-action/internal/receipt"
)

func ask(h http.Handler, method, body string) (status int, answer string) {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequestWithContext(context.Background(), method, "/", strings.NewReader(body)))
	return w.Code, w.Body.String()
}

func TestHandlerRunsWhatWasAsked(t *testing.T) {
	for body, want := range map[string]Request{
		`{}`:                                  {Revision: "head"},
		`{"revision": "base", "argv": ["a"]}`: {Revision: "base", Step: &plan.Step{Argv: []string{"a"}}},
		`{"run": "a", "files": {"/workspace/b/./c": "d"}, "artifacts": ["*.png"]}`: {
			Revision: "head", Step: &plan.Step{Run: "a", Shell: "sh"}, Files: map[string]string{"b/c": "d"}, Artifacts: []string{"*.png"},
		},
	} {
		status, answer := ask(Handler(1, func(_ context.Context, got Request) (Answer, error) {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s:\n%s", body, diff)
			}
			r := &receipt.Receipt{Verdict: receipt.Failed, Reason: receipt.ExitCode, Steps: []receipt.Step{{}, {ExitCode: 7}}}
			return Answer{Name: "judge-1", Receipt: r, Stdout: "out\n"}, nil
		}), http.MethodPost, body)
		if status != http.StatusOK || answer != `{"name":"judge-1","verdict":"failed","reason":"exit_code","message":"","exitCode":7,"stdout":"out\n","stderr":"","tests":null,"artifacts":[]}`+"\n" {
			t.Errorf("%s: %d %s", body, status, answer)
		}
	}
}

func TestHandlerRefusesABadRequestWithoutCountingIt(t *testing.T) {
	h := Handler(1, func(context.Context, Request) (Answer, error) { return Answer{}, errors.New("there is no base") })
	for body, says := range map[string]string{
		``: "empty", `{"cmd": "a"}`: "unknown key", `{"run": "a", "run": "b"}`: "twice", `{"revision": "main"}`: "base or head",
		`{"run": ""}`: "nothing to run", `{"argv": []}`: "nothing to run", `{"shell": "sh"}`: "nothing to run", `{"argv": "a b"}`: "list of strings",
		`{"argv": [1]}`: "item 1", `{"argv": ["a"], "run": "b"}`: "both", `{"run": "a", "shell": "zsh"}`: "unknown shell",
		`{"files": {"a/../../b": ""}}`: "outside", `{"files": {"/etc/a": ""}}`: "outside", `{"files": {"": ""}}`: "folder", `{"files": {"a\u0000": ""}}`: "control",
		`{"files": {"a": "", "./a": ""}}`: "in the way", `{"files": {"a": "", "a/b": ""}}`: "in the way", `{"files": {"a": 1}}`: "as a string",
		`{"artifacts": ["../a"]}`: "outside", strings.Repeat(" ", maxRequest+1): "8 MiB",
	} {
		if status, answer := ask(h, http.MethodPost, body); status/100 != 4 || !strings.Contains(answer, says) {
			t.Errorf("%.60s: %d %s", body, status, answer)
		}
	}
	if status, _ := ask(h, http.MethodGet, `{}`); status != http.StatusMethodNotAllowed {
		t.Errorf("GET: %d", status)
	}
	if status, answer := ask(h, http.MethodPost, `{}`); status != http.StatusInternalServerError || !strings.Contains(answer, "there is no base") {
		t.Errorf("%d %s", status, answer)
	}
}

func TestHandlerBoundsConcurrentRuns(t *testing.T) {
	runs := 0
	h := Handler(3, func(context.Context, Request) (Answer, error) {
		runs++
		return Answer{Receipt: &receipt.Receipt{}}, nil
	})
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() { ask(h, http.MethodPost, `{}`) })
	}
	wg.Wait()
	if status, answer := ask(h, http.MethodPost, `{}`); runs != 3 || status != http.StatusTooManyRequests || !strings.Contains(answer, "3 runs") {
		t.Errorf("after %d runs: %d %s", runs, status, answer)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"revision": "base", "run": "a", "shell": "bash", "files": {"a/../b": "c"}, "artifacts": ["*"]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := parseRequest(body)
		if err != nil {
			return
		}
		for name := range r.Files {
			if !fs.ValidPath(name) || name == "." {
				t.Errorf("the path %q was accepted", name)
			}
		}
		if r.Revision != "base" && r.Revision != "head" || r.Step != nil && r.Step.Command()[0] == "" {
			t.Errorf("%+v was accepted", r)
		}
	})
}
