// Package githubtest is a GitHub on loopback: the REST API, the artifact service
// and its blob store, with the limits and errors that GitHub documents.
package githubtest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// What the server knows of.
const (
	Owner       = "octo-org"
	Repo        = "hello"
	Token       = "ghs_loopback"
	Bot         = "github-actions[bot]" // the token's owner, until SetLogin
	RunID       = 42
	PullRequest = 7
	HeadSHA     = "1111111111111111111111111111111111111111"
	MergeSHA    = "2222222222222222222222222222222222222222"
	BaseSHA     = "3333333333333333333333333333333333333333"
	Signature   = "c2lnbmVk%2Bsecret=" // in each signed URL
)

const repoPath = "/repos/" + Owner + "/" + Repo

// Server is safe for concurrent use.
type Server struct {
	URL   string // the API is here, and at /api/v3 as on GHES
	Clock *Clock // the server's time; give it to a client to skip the waits

	blobURL string
	mu      sync.Mutex
	lastID  int64
	faults  []*fault
	limit   rateLimit
	log     []Request

	login         string
	readOnly, act bool
	checkRuns     []*CheckRun
	comments      []*Comment
	files         []string
	artifacts     []*Artifact
	uploads       []*upload
}

// Request is one that the server or its blob store received.
type Request struct {
	Method, Path string
	Authorized   bool // it had an Authorization header
	Status       int  // 0 if no answer was sent
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{Clock: &Clock{}, login: Bot}
	rest, api, store := http.NewServeMux(), http.NewServeMux(), http.NewServeMux()
	s.routeChecks(rest)
	s.routePulls(rest)
	s.routeArtifacts(rest, api, store)
	api.Handle("/", s.guard(rest))
	api.Handle("/api/v3/", http.StripPrefix("/api/v3", s.guard(rest)))
	api.Handle("/api/graphql", http.StripPrefix("/api", s.guard(rest)))
	front, back := httptest.NewServer(s.serve(api)), httptest.NewServer(s.serve(store))
	t.Cleanup(front.Close)
	t.Cleanup(back.Close)
	s.URL, s.blobURL = front.URL, back.URL
	return s
}

// RuntimeToken is the job's ACTIONS_RUNTIME_TOKEN.
func RuntimeToken() string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(`{"scp":"Actions.Example Actions.Results:run-id:job-id"}`)) + ".c2ln"
}

// Env is the environment of a job for a pull request, but for GITHUB_EVENT_PATH: see Event.
// GITHUB_SERVER_URL is only for links.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"GITHUB_API_URL": s.URL, "GITHUB_SERVER_URL": "https://github.localhost", "GITHUB_REPOSITORY": Owner + "/" + Repo,
		"GITHUB_RUN_ID": strconv.Itoa(RunID), "GITHUB_RUN_ATTEMPT": "1", "GITHUB_JOB": "test", "GITHUB_WORKFLOW": "CI",
		"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": MergeSHA,
		"ACTIONS_RESULTS_URL": s.URL + "/", "ACTIONS_RUNTIME_TOKEN": RuntimeToken(),
	}
}

// Event is the event file of the server's pull request.
func Event(fork bool) []byte {
	base := `{"id":1,"full_name":"` + Owner + "/" + Repo + `"}`
	head := base
	if fork {
		head = `{"id":2,"full_name":"fork/` + Repo + `"}`
	}
	return fmt.Appendf(nil, `{"repository":%s,"pull_request":{"number":%d,"labels":[],"head":{"sha":%q,"ref":"topic","repo":%s},"base":{"sha":%q,"ref":"main","repo":%s}}}`,
		base, PullRequest, HeadSHA, head, BaseSHA, base)
}

// ReadOnly makes the token a fork's: writes get a 403.
func (s *Server) ReadOnly() { s.locked(func() { s.readOnly = true }) }

// Requests returns all that came, in order.
func (s *Server) Requests() (log []Request) {
	s.locked(func() { log = slices.Clone(s.log) })
	return log
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func snapshot[T any](s *Server, items *[]*T) (copies []T) {
	s.locked(func() {
		for _, item := range *items {
			copies = append(copies, *item)
		}
	})
	return copies
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			refuse(w, http.StatusUnauthorized, "Bad credentials")
		case s.readOnly && r.Method != http.MethodGet && r.URL.Path != "/graphql":
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func decode[T any](w http.ResponseWriter, r *http.Request) (body T, ok bool) {
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
		return body, false
	}
	return body, true
}

// page cuts out the page that r asks for, and links to the next.
func page[T any](w http.ResponseWriter, r *http.Request, items []T) []T {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size < 1 {
		size = 30
	}
	number, size = max(number, 1), min(size, 100)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		path, _, _ := strings.Cut(r.RequestURI, "?")
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, path, query.Encode()))
	}
	return append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}

func pathID(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}
