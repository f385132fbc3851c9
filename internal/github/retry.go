package github

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/org/verify-action/internal/text"
)

const (
	maxAttempts    = 5
	maxWait        = 3 * time.Minute // for all the requests of one client or upload: runner time is paid for
	requestTimeout = 30 * time.Second
)

var (
	// ErrForbidden is a 403 that is no rate limit.
	ErrForbidden = errors.New("the token is not allowed to")
	// ErrRateLimited is a rate limit that lasts longer than we wait.
	ErrRateLimited = errors.New("GitHub's rate limit is used up")
)

// Clock is the time by which retries wait.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// failure is a request that went wrong. It wraps no error of net/http's, since those hold URLs.
type failure struct {
	status  int // 0 if no whole answer came
	header  http.Header
	message string
	final   bool // no retry can help, whatever the status
}

func (f *failure) Error() string {
	if f.status == 0 {
		return "no answer (" + f.message + ")"
	}
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", f.status, f.message), ": ")
}

func unanswered(err error, token string) *failure {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &failure{message: scrub(err.Error(), token), final: untrusted}
}

var urlQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\S*(\?\S+=|\bsig=)\S*`) })

// scrub makes a server's words fit for a log: proxies echo requests.
func scrub(message, token string) string {
	if token != "" {
		message = strings.ReplaceAll(message, token, "***")
	}
	return text.Line(urlQuery().ReplaceAllString(message, "***"), 300)
}

func statusOf(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return 0
}

func (f *failure) limited() bool {
	return f.status == http.StatusTooManyRequests || f.status == http.StatusForbidden &&
		(f.header.Get("Retry-After") != "" || f.header.Get("X-Ratelimit-Remaining") == "0" ||
			strings.Contains(strings.ToLower(f.message), "rate limit"))
}

// uncertain says that the server may have done the work all the same.
func (f *failure) uncertain() bool {
	return f.status == 0 || f.status == http.StatusRequestTimeout || f.status >= 500
}

func (f *failure) delay(now time.Time, attempt int) time.Duration {
	// The reset is by the server's clock, and ours may be off.
	if date, err := http.ParseTime(f.header.Get("Date")); err == nil {
		now = date
	}
	after := f.header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		return max(time.Duration(seconds), 1) * time.Second
	}
	if date, err := http.ParseTime(after); err == nil {
		return max(date.Sub(now), time.Second)
	}
	if !f.limited() {
		return time.Second << attempt
	}
	if reset, err := strconv.ParseInt(f.header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && f.header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset+1, 0).Sub(now), time.Second)
	}
	return time.Minute << attempt
}

// retrier repeats requests within one budget of waiting.
type retrier struct {
	clock  Clock
	mu     sync.Mutex
	waited time.Duration
}

func newRetrier(clock Clock) *retrier {
	if clock == nil {
		clock = systemClock{}
	}
	return &retrier{clock: clock}
}

func (r *retrier) spend(d time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d > maxWait-r.waited {
		return false
	}
	r.waited += d
	return true
}

// do repeats send while it returns a failure that may pass. A request that must not
// take effect twice gives landed, which is asked after each attempt whose fate is unknown.
func (r *retrier) do(ctx context.Context, send func() error, landed func() (bool, error)) error {
	for attempt := 0; ; attempt++ {
		err := send()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		f, ok := errors.AsType[*failure](err)
		if !ok || f.final || !f.limited() && !f.uncertain() {
			return err
		}
		delay := f.delay(r.clock.Now(), attempt)
		again := attempt+1 < maxAttempts && r.spend(delay)
		if again {
			// Before landed is asked, so that a slow write has time to show.
			if err := r.clock.Sleep(ctx, delay); err != nil {
				return err
			}
		}
		if landed != nil && f.uncertain() {
			if done, err := landed(); done || err != nil {
				return err
			}
		}
		switch {
		case again:
		case f.limited():
			return fmt.Errorf("%w; try again in %s", ErrRateLimited, text.Duration(delay))
		default:
			return fmt.Errorf("%w, after %s; check the network and GitHub's status, then try again", f, text.Count(attempt+1, "attempt"))
		}
	}
}
