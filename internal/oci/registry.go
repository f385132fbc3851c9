package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/org/verify-action/internal/oci/layers"
)

// endpoint is a part of the registry API.
type endpoint string

const (
	manifests endpoint = "manifests"
	blobs     endpoint = "blobs"
)

// Schema 1 is accepted only to be named, where a registry would answer 404.
const acceptManifests = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, " +
	"application/vnd.docker.distribution.manifest.v1+prettyjws"

// patience is how hard a registry is tried.
type patience struct {
	attempts int
	// firstWait doubles with each attempt. A Retry-After above maxWait ends them.
	firstWait, maxWait time.Duration
	// stall is how long a connection may stay silent.
	stall time.Duration
}

var defaultPatience = patience{attempts: 5, firstWait: 250 * time.Millisecond, maxWait: 30 * time.Second, stall: 30 * time.Second}

// registry is one repository of a registry. It reads no credentials and opens
// no connection until it is asked for something.
type registry struct {
	ref      Ref
	repo     name.Repository
	patience patience
	wire     *wire

	mu     sync.Mutex
	login  *login
	client *http.Client
}

func newRegistry(ref Ref) (*registry, error) {
	var opts []name.Option
	host, _ := splitHost(ref.name)
	if loopback(host) {
		opts = append(opts, name.Insecure)
	}
	repo, err := name.NewRepository(ref.name, opts...)
	if err != nil {
		return nil, errorf(Unavailable, "%s is not a valid image name (%s)", ref.label(), reason(err))
	}
	return &registry{ref: ref, repo: repo, patience: defaultPatience, wire: newWire(host, defaultPatience.stall)}, nil
}

func (r *registry) release() { r.wire.closeIdle() }

// connect does go-containerregistry's handshake, which finds the scheme and
// gets a token if the registry wants one.
func (r *registry) connect(ctx context.Context) (*http.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client != nil {
		return r.client, nil
	}
	if r.login == nil {
		r.login = currentInvoker().login(ctx, r.repo)
		r.wire.conceal(r.login.Password, r.login.IdentityToken, r.login.RegistryToken)
	}
	authorized, err := transport.NewWithContext(ctx, r.repo.Registry, r.login.authenticator(),
		transport.NewUserAgent(r.wire, "verify-action"), []string{r.repo.Scope(transport.PullScope)})
	if err != nil {
		return nil, err
	}
	r.client = &http.Client{Transport: authorized}
	return r.client, nil
}

// get makes one attempt at a manifest or a blob, from offset on.
func (r *registry) get(ctx context.Context, kind endpoint, id string, offset int64) (io.ReadCloser, error) {
	client, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("https://%s/v2/%s/%s/%s", r.repo.RegistryStr(), r.repo.RepositoryStr(), kind, id)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if kind == manifests {
		request.Header.Set("Accept", acceptManifests)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusOK:
		// Not every registry obeys Range.
		_, err = io.CopyN(io.Discard, response.Body, offset)
	case http.StatusPartialContent:
		if !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
			err = errors.New("it sent another range than was asked for")
		}
	default:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
		err = &refused{transport.CheckError(response), time.Duration(seconds) * time.Second}
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

// refused is an HTTP error, and how long the registry asked to be left alone.
type refused struct {
	error
	retryAfter time.Duration
}

func (e *refused) Unwrap() error { return e.error }

// pause waits before the next attempt, or returns the error to give up with.
func (r *registry) pause(ctx context.Context, failures int, kind endpoint, id string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	wait := r.patience.firstWait << (failures - 1)
	wait += rand.N(wait / 2)
	var asked *refused
	if errors.As(err, &asked) {
		wait = max(wait, asked.retryAfter)
	}
	if explained := r.explain(err, kind, id); !explained.Retryable || failures >= r.patience.attempts || wait > r.patience.maxWait {
		return explained
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *registry) current(ctx context.Context) (string, []byte, error) {
	// The digest is computed, not taken from a header.
	data, err := r.document(ctx, manifests, cmp.Or(r.ref.tag, "latest"))
	return digestOf(data), data, err
}

func (r *registry) document(ctx context.Context, kind endpoint, id string) ([]byte, error) {
	for failures := 1; ; failures++ {
		var data []byte
		body, err := r.get(ctx, kind, id, 0)
		if err == nil {
			data, err = readDocument(body)
			body.Close()
		}
		if err == nil {
			return data, nil
		}
		if err := r.pause(ctx, failures, kind, id, err); err != nil {
			return nil, err
		}
	}
}

func (r *registry) openLayer(ctx context.Context, l layers.Layer) (io.ReadCloser, error) {
	return &download{ctx: ctx, from: r, layer: l}, nil
}

// download is a blob as one stream, over as many connections as it takes, so
// that a break costs neither the bytes received nor the files unpacked.
type download struct {
	ctx   context.Context
	from  *registry
	layer layers.Layer

	body   io.ReadCloser
	offset int64
	// failures counts those since the offset was failedAt.
	failures int
	failedAt int64
}

// A download that has come this much further has its attempts back.
const realProgress = 1 << 20

func (d *download) Read(p []byte) (int, error) {
	for {
		var n int
		var err error
		if d.body == nil {
			d.body, err = d.from.get(d.ctx, blobs, d.layer.Digest, d.offset)
		}
		if err == nil {
			n, err = d.body.Read(p)
			d.offset += int64(n)
			if n > 0 || err == nil {
				return n, nil // a body repeats its error at the next Read
			}
			// net/http gives another error than EOF for a body that was cut.
			if d.offset >= d.layer.Size || errors.Is(err, io.EOF) {
				return 0, io.EOF
			}
		}
		d.Close()
		if d.offset-d.failedAt >= realProgress {
			d.failures, d.failedAt = 0, d.offset
		}
		d.failures++
		if err := d.from.pause(d.ctx, d.failures, blobs, d.layer.Name(), err); err != nil {
			return 0, err
		}
	}
}

func (d *download) Close() error {
	if d.body != nil {
		d.body.Close()
		d.body = nil
	}
	return nil
}
