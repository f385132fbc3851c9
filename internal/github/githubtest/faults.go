package githubtest

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Clock runs with the system's, and jumps ahead when told to sleep.
type Clock struct{ slept atomic.Int64 }

// Now is the time after all jumps.
func (c *Clock) Now() time.Time { return time.Now().Add(c.Slept()) }

// Sleep returns at once.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.slept.Add(int64(d))
	return ctx.Err()
}

// Slept is the sum of all jumps.
func (c *Clock) Slept() time.Duration { return time.Duration(c.slept.Load()) }

// Fault is what happens to one request.
type Fault int

// A rate limit holds for all requests until Clock has passed its end.
const (
	None           Fault = iota
	LostRequest          // the connection closes, and nothing was done
	LostAnswer           // the connection closes, and the work was done
	BadGateway           // a 502 in HTML that echoes the request, and nothing was done
	LateBadGateway       // the same, and the work was done
	PrimaryLimit         // a 403 with x-ratelimit-reset 20 s away
	LongLimit            // the same, an hour away
	SecondaryLimit       // a 429 with retry-after: 2
	SilentLimit          // a 403 that says so only in words, for 60 s
	OverQuota            // the artifact service's "insufficient usage"
)

type fault struct {
	method, part string
	script       []Fault
}

type rateLimit struct {
	kind  Fault
	until time.Time
}

// Inject gives the next requests with this method and with part in their address one fault each. "" matches all.
func (s *Server) Inject(method, part string, script ...Fault) {
	s.locked(func() { s.faults = append(s.faults, &fault{method, part, script}) })
}

func (s *Server) nextFault(r *http.Request) Fault {
	if s.Clock.Now().Before(s.limit.until) {
		return s.limit.kind
	}
	for _, f := range s.faults {
		if len(f.script) > 0 && strings.HasPrefix(r.Method, f.method) && strings.Contains(r.RequestURI, f.part) {
			kind := f.script[0]
			f.script = f.script[1:]
			lasts := map[Fault]time.Duration{PrimaryLimit: 20 * time.Second, LongLimit: time.Hour, SecondaryLimit: 2 * time.Second, SilentLimit: time.Minute}
			s.limit = rateLimit{kind, s.Clock.Now().Add(lasts[kind])}
			return kind
		}
	}
	return None
}

func (s *Server) serve(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log = append(s.log, Request{Method: r.Method, Path: r.URL.Path, Authorized: r.Header.Get("Authorization") != ""})
		kind, answer := s.nextFault(r), httptest.NewRecorder()
		if kind == LostAnswer || kind == LateBadGateway {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		switch kind {
		case None:
			next.ServeHTTP(answer, r)
		case LostRequest, LostAnswer:
			panic(http.ErrAbortHandler)
		case BadGateway, LateBadGateway:
			http.Error(answer, "<html>"+r.RequestURI+" "+r.Header.Get("Authorization"), http.StatusBadGateway)
		case PrimaryLimit, LongLimit:
			answer.Header().Set("X-Ratelimit-Remaining", "0")
			answer.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(s.limit.until.Unix(), 10))
			refuse(answer, http.StatusForbidden, "API rate limit exceeded")
		case SecondaryLimit:
			answer.Header().Set("Retry-After", "2")
			refuse(answer, http.StatusTooManyRequests, "You have exceeded a secondary rate limit")
		case SilentLimit:
			refuse(answer, http.StatusForbidden, "You have exceeded a secondary rate limit")
		case OverQuota:
			refuseCall(answer, http.StatusForbidden, "insufficient usage to create artifact")
		}
		s.log[len(s.log)-1].Status = answer.Code
		maps.Copy(w.Header(), answer.Header())
		w.Header().Set("Date", s.Clock.Now().UTC().Format(http.TimeFormat))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}
