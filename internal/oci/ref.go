// Package oci turns an image reference into checked layers. It runs without
// privileges: it talks to registries, keeps their blobs, and streams layers to
// an Unpacker.
package oci

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/org/verify-action/internal/oci/layers"
)

const (
	layoutScheme  = "oci:"
	archiveScheme = "docker-archive:"
	daemonScheme  = "docker-daemon:"
	maxRefLength  = 4096

	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Ref is an image reference, kept as the user spelled it.
type Ref struct {
	scheme string // empty for a registry
	name   string // a repository, or a local path
	tag    string
	digest string
}

// ParseRef checks a reference's syntax. It reads nothing.
func ParseRef(s string) (Ref, error) {
	ref, err := parseRef(strings.TrimSpace(s))
	if err != nil {
		// What stands before a stray "@" may be a password.
		if at := strings.Index(s, "@"); errors.Is(err, errUserInfo) {
			s = "…" + s[at+strings.LastIndex(s[at:strings.LastIndex(s, "/")], "@"):]
		}
		return Ref{}, fmt.Errorf("image %.200q %w", s, err)
	}
	return ref, nil
}

var errUserInfo = errors.New("has a user name in it; leave that out and use `docker login`")

func parseRef(s string) (ref Ref, err error) {
	switch {
	case s == "":
		return ref, errors.New("is empty; give NAME:TAG@sha256:…, oci:DIR or docker-archive:FILE")
	case len(s) > maxRefLength:
		return ref, fmt.Errorf("is longer than %d characters", maxRefLength)
	case strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }):
		return ref, errors.New("has a line break or an invisible character in it; type it again")
	case strings.HasPrefix(s, layoutScheme):
		return parseLocal(layoutScheme, s[len(layoutScheme):])
	case strings.HasPrefix(s, archiveScheme):
		return parseLocal(archiveScheme, s[len(archiveScheme):])
	case strings.HasPrefix(s, daemonScheme):
		return parseDaemon(s[len(daemonScheme):])
	case strings.HasPrefix(s, "oci-archive:"), strings.HasPrefix(s, "containers-storage:"):
		return ref, errors.New("is in a form that is not supported; write it to a file with `docker save` and use docker-archive:FILE")
	case strings.HasPrefix(s, "/"), strings.HasPrefix(s, "."), strings.HasPrefix(s, "~"):
		return ref, errors.New("looks like a path; put oci: before a layout's folder, or docker-archive: before a file")
	}
	return parseNamed(s)
}

// parseDaemon takes a name as a registry has it, or an image id.
func parseDaemon(rest string) (ref Ref, err error) {
	switch {
	case rest == "":
		err = fmt.Errorf("has no name after %q", daemonScheme)
	case layers.ValidDigest(rest):
		ref.name = rest
	case strings.HasPrefix(rest, "sha256:"):
		return parseDaemonID(rest)
	default:
		ref, err = parseNamed(rest)
	}
	ref.scheme = daemonScheme
	return ref, err
}

// parseDaemonID takes an id that `pin` has added a digest to.
func parseDaemonID(rest string) (Ref, error) {
	id, digest, _ := strings.Cut(rest, "@")
	if !layers.ValidDigest(id) {
		return Ref{}, errors.New("has an image id that is not 64 hex digits; `docker images --no-trunc` prints whole ones")
	}
	return Ref{scheme: daemonScheme, name: id, digest: digest}, checkDigest(digest)
}

func parseNamed(s string) (ref Ref, err error) {
	if at := strings.Index(s, "@"); at >= 0 && strings.Contains(s[at:], "/") {
		return ref, errUserInfo
	}
	if scheme, _, ok := strings.Cut(s, "://"); ok {
		return ref, fmt.Errorf("is a URL; leave out %.20q", scheme+"://")
	}
	if strings.HasPrefix(s, "sha256:") || strings.HasPrefix(s, "@") {
		return ref, errors.New("is a digest with no name; write NAME@sha256:…")
	}
	var pinned bool
	if ref.name, ref.digest, pinned = strings.Cut(s, "@"); pinned {
		if err := checkDigest(ref.digest); err != nil {
			return ref, err
		}
	} else if strings.Contains(s, ":sha256:") {
		return ref, errors.New(`has ":" before its digest; write NAME@sha256:…`)
	}
	if colon := strings.LastIndex(ref.name, ":"); colon > strings.LastIndex(ref.name, "/") {
		ref.name, ref.tag = ref.name[:colon], ref.name[colon+1:]
		if !validTag(ref.tag) {
			return ref, errors.New(`has a bad tag; a tag is 1 to 128 letters, digits, "_", "." and "-", and starts with neither of the last two`)
		}
	}
	return ref, checkName(ref.name)
}

// parseLocal allows "@" and ":" in a path, where they start no digest or tag.
func parseLocal(scheme, rest string) (Ref, error) {
	ref := Ref{scheme: scheme, name: rest}
	if at := strings.LastIndex(rest, "@"); at >= 0 && !strings.ContainsAny(rest[at:], `/\`) {
		if tail := strings.ToLower(rest[at+1:]); strings.HasPrefix(tail, "sha256:") || strings.HasPrefix(tail, "sha512:") {
			ref.name, ref.digest = rest[:at], rest[at+1:]
			if err := checkDigest(ref.digest); err != nil {
				return ref, err
			}
		}
	}
	if colon := strings.LastIndex(ref.name, ":"); scheme == layoutScheme && colon >= 0 && validTag(ref.name[colon+1:]) {
		ref.name, ref.tag = ref.name[:colon], ref.name[colon+1:]
	}
	if ref.name == "" {
		return ref, fmt.Errorf("has no path after %q", scheme)
	}
	return ref, nil
}

func checkDigest(d string) error {
	const fix = "`verify-action pin NAME:TAG` prints the whole reference"
	hex, ok := strings.CutPrefix(d, "sha256:")
	switch {
	case layers.ValidDigest(d):
		return nil
	case layers.ValidDigest(strings.ToLower(d)):
		return errors.New("has upper-case letters in its digest; write them in lower case")
	case !ok:
		return errors.New(`has a digest that does not start with "sha256:"; ` + fix)
	case !only(hex, digits+"abcdefABCDEF"):
		return errors.New("has a digest that is not hexadecimal; " + fix)
	}
	return fmt.Errorf("has a digest of %d hex digits, not 64; %s", len(hex), fix)
}

func checkName(name string) error {
	host, repository := splitHost(name)
	if name != repository && !validHost(host) {
		return errors.New("has a bad registry; write HOST or HOST:PORT before the first slash")
	}
	if strings.ContainsAny(repository, upper) {
		return errors.New("has upper-case letters in its name; registries take only lower case")
	}
	for part := range strings.SplitSeq(repository, "/") {
		if part == "" || len(repository) > 255 || !only(part, lower+digits+"._-") || strings.Trim(part, "._-") != part {
			return errors.New(`has a bad name; a name is up to 255 lower-case letters and digits, with ".", "_", "-" and "/" between them`)
		}
	}
	return nil
}

// splitHost follows Docker's rule for telling a registry from a namespace.
func splitHost(name string) (host, repository string) {
	host, repository, ok := strings.Cut(name, "/")
	if ok && (host == "localhost" || strings.ContainsAny(host, ".:")) {
		return host, repository
	}
	return "", name
}

func validHost(host string) bool {
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		if _, err := strconv.ParseUint(host[colon+1:], 10, 16); err != nil {
			return false
		}
		host = host[:colon]
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		address, err := netip.ParseAddr(host[1 : len(host)-1])
		return err == nil && address.Is6() && address.Zone() == ""
	}
	return host != "" && only(host, lower+upper+digits+"._-")
}

func validTag(tag string) bool {
	return tag != "" && len(tag) <= 128 && only(tag, lower+upper+digits+"_.-") && tag[0] != '.' && tag[0] != '-'
}

func only(s, alphabet string) bool { return strings.Trim(s, alphabet) == "" }

func (r Ref) String() string {
	s := r.scheme + r.name
	if r.tag != "" {
		s += ":" + r.tag
	}
	if r.digest != "" {
		s += "@" + r.digest
	}
	return s
}

// Pinned reports whether the reference has a digest.
func (r Ref) Pinned() bool { return r.digest != "" }

// Local reports whether the image is on this machine: an OCI layout, a docker
// archive or in Docker's daemon.
func (r Ref) Local() bool { return r.scheme != "" }

// HasTag reports whether a tag was spelled out.
func (r Ref) HasTag() bool { return r.tag != "" }

// Digest returns "sha256:…", or "" if the reference is not pinned.
func (r Ref) Digest() string { return r.digest }

// WithDigest pins the reference to d, and keeps its tag.
func (r Ref) WithDigest(d string) Ref {
	r.digest = d
	return r
}

// Unpinned returns the reference without its digest.
func (r Ref) Unpinned() Ref { return r.WithDigest("") }

// Path returns the folder or file of a layout or an archive, and "" for any other image.
func (r Ref) Path() string {
	if !r.Local() || r.scheme == daemonScheme {
		return ""
	}
	return r.name
}

// WithPath moves a layout or an archive to p. Any other image is returned as it is.
func (r Ref) WithPath(p string) Ref {
	if r.Path() != "" {
		r.name = p
	}
	return r
}
