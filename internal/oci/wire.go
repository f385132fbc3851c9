package oci

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	errPlainHTTP = errors.New("plain HTTP is allowed only on loopback")
	errStalled   = errors.New("the connection stalled")
)

// wire carries every request for one registry: redirects and token requests too.
type wire struct {
	next http.RoundTripper
	// local is true if the registry is on loopback.
	local bool
	stall time.Duration

	mu      sync.Mutex
	secrets []string
}

func newWire(registryHost string, stall time.Duration) *wire {
	return &wire{local: loopback(registryHost), stall: stall, next: &http.Transport{
		Proxy: func(request *http.Request) (*url.URL, error) {
			if loopback(request.URL.Host) {
				return nil, nil
			}
			return http.ProxyFromEnvironment(request)
		},
		DialContext:         dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: parallelLayers,
		IdleConnTimeout:     time.Minute,
		// A retry after a stall must not get the same dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: stall / 3, PingTimeout: stall / 3},
		// A blob served with "Content-Encoding: gzip" must keep its bytes.
		DisableCompression: true,
	}}
}

// loopback reports whether HOST or HOST:PORT names this machine.
func loopback(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// dial never asks DNS where localhost is, since the answer decides whether a
// password crosses a network in the clear.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	host, port, err := net.SplitHostPort(address)
	if err != nil || !loopback(address) || net.ParseIP(host) != nil {
		return dialer.DialContext(ctx, network, address)
	}
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		if conn, err := dialer.DialContext(ctx, network, net.JoinHostPort("::1", port)); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// allows is stricter than go-containerregistry, which falls back to plain HTTP
// for private addresses. Nor may a remote registry redirect to a plain service
// on this machine.
func (w *wire) allows(u *url.URL) bool {
	return u.Scheme == "https" || w.local && loopback(u.Host)
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if !w.allows(request.URL) {
		return nil, errPlainHTTP
	}
	_, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	w.conceal(secret)

	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watchedBody{ctx: ctx, cancel: cancel, stall: w.stall, timer: time.AfterFunc(w.stall, func() { cancel(errStalled) })}
	response, err := w.next.RoundTrip(request.WithContext(ctx))
	body.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, body.blame(err)
	}
	body.ReadCloser, response.Body = response.Body, body
	return response, nil
}

func (w *wire) closeIdle() { (&http.Client{Transport: w.next}).CloseIdleConnections() }

// conceal makes redact remove these.
func (w *wire) conceal(secrets ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(w.secrets, secret) {
			w.secrets = append(w.secrets, secret)
		}
	}
}

// redact cleans text from a server, which may repeat what it was sent.
func (w *wire) redact(s string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, secret := range w.secrets {
		s = strings.ReplaceAll(s, secret, "***")
	}
	// Later lines hold whole answers of token servers, and queries hold signatures.
	s, _, _ = strings.Cut(s, "\n")
	words := strings.Fields(s)
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i], _, _ = strings.Cut(word, "?")
		}
	}
	return quote(strings.Join(words, " "))
}

// watchedBody ends a request whose server falls silent. The clock runs only
// inside Read, so a slow disk is not taken for a slow network.
type watchedBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	stall  time.Duration
	err    error
}

func (b *watchedBody) Read(p []byte) (n int, err error) {
	if b.err == nil {
		b.timer.Reset(b.stall)
		n, err = b.ReadCloser.Read(p)
		b.timer.Stop()
		b.err = b.blame(err)
	}
	return n, b.err
}

func (b *watchedBody) blame(err error) error {
	if err != nil && !errors.Is(err, io.EOF) && errors.Is(context.Cause(b.ctx), errStalled) {
		return errStalled
	}
	return err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
