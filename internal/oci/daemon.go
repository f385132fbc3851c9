package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/org/verify-action/internal/oci/layers"
)

const inspectTimeout = time.Minute

// saved reports whether the image comes in the format of `docker save`.
func (r Ref) saved() bool { return r.scheme == archiveScheme || r.scheme == daemonScheme }

// resolveSaved takes a nil s.
func resolveSaved(ctx context.Context, s *Store, ref Ref, arch string) (*Image, error) {
	if ref.scheme == archiveScheme {
		return resolveArchive(ctx, s, ref, arch)
	}
	img, err := resolveDaemon(ctx, s, ref.Unpinned(), arch)
	if err == nil && ref.Pinned() && img.Digest != ref.digest {
		img.source.release()
		return nil, errorf(Unavailable, "%s has the digest %s, not %s; if it was rebuilt, pin it again", ref.label(), img.Digest, ref.digest)
	}
	return img, err
}

// inspected is what Docker says of an image. It only chooses the image: all
// that a run uses comes from the export, and is checked as an archive's is.
type inspected struct {
	// ID is the digest of the config, or with containerd's store, of the manifest or index.
	ID     string
	RootFS struct{ Layers []string }
}

// resolveDaemon remembers an export's table of contents by the image's id, so
// that an image is exported again only for a layer that the cache has lost.
func resolveDaemon(ctx context.Context, s *Store, ref Ref, arch string) (*Image, error) {
	said, err := inspect(ctx, ref)
	if err != nil {
		return nil, err
	}
	if s != nil {
		var toc contents
		if data, err := readDocumentFile(s.daemonMemo(said.ID)); err == nil && decode(data, &toc) == nil {
			if img, err := said.find(s, ref, arch, &toc); err == nil {
				return img, nil
			}
		}
	}
	file, toc, err := export(ctx, s, ref, said.ID)
	if err != nil {
		return nil, err
	}
	img, err := said.find(s, ref, arch, toc)
	if err != nil {
		file.Close()
		return nil, err
	}
	img.source.(*archive).plain = file
	return img, nil
}

func (s *Store) daemonMemo(id string) string {
	return filepath.Join(s.dir, archivesDir, hexOf(digestOf([]byte(daemonScheme+id))))
}

func inspect(ctx context.Context, ref Ref) (said inspected, err error) {
	limited, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	var out bytes.Buffer
	name := strings.TrimPrefix(ref.String(), daemonScheme)
	if err := docker(limited, ref, &out, "inspect", "--", name); err != nil {
		if ctx.Err() == nil && limited.Err() != nil {
			return said, retryablef("Docker did not answer within %s; check its daemon, and try again", inspectTimeout)
		}
		return said, err
	}
	var all []inspected
	if decode(out.Bytes(), &all) == nil && len(all) == 1 {
		// Podman, standing in for docker, leaves the algorithm out.
		said = all[0]
		said.ID = "sha256:" + hexOf(said.ID)
	}
	if !layers.ValidDigest(said.ID) {
		return said, errorf(Unavailable, "`docker image inspect` gave no id for %s; write the image to a file with `docker save` and use docker-archive:FILE", ref.label())
	}
	return said, nil
}

// find returns the image in an export, if it is the one that was asked for.
func (said inspected) find(s *Store, ref Ref, arch string, toc *contents) (*Image, error) {
	img, err := findInArchive(s, ref, arch, toc)
	if err != nil {
		return nil, err
	}
	sameLayers := slices.EqualFunc(img.Layers, said.RootFS.Layers, func(l layers.Layer, id string) bool { return l.DiffID == id })
	if !sameLayers || !toc.leadsTo(said.ID, img.Digest) {
		return nil, malformed(ref, "Docker exported another image than the one with its id")
	}
	img.source.(*archive).daemonID = said.ID
	return img, nil
}

// leadsTo reports whether id is the config's digest, or pins it through manifests and indexes.
func (c *contents) leadsTo(id, config string) bool {
	queue := []string{id}
	for i := 0; i < len(queue) && i < maxArchiveImages; i++ {
		if queue[i] == config {
			return true
		}
		var m manifest
		if data := c.find("blobs/sha256/" + hexOf(queue[i])).Data; digestOf(data) != queue[i] || decode(data, &m) != nil {
			continue
		}
		if m.Config != nil {
			queue = append(queue, m.Config.Digest)
		}
		for _, d := range m.Manifests {
			queue = append(queue, d.Digest)
		}
	}
	return false
}

// export saves by id, as the name may have moved since it was inspected. The
// file has no name, so that a kill leaves nothing.
func export(ctx context.Context, s *Store, ref Ref, id string) (file *os.File, toc *contents, err error) {
	if s != nil {
		file, err = s.createTemp()
	} else {
		file, err = os.CreateTemp("", "verify-action-")
	}
	if err != nil {
		return nil, nil, cacheError(err)
	}
	os.Remove(file.Name())
	if toc, err = save(ctx, ref, id, file); err != nil {
		file.Close()
		os.Remove(file.Name()) // Windows keeps the name of an open file
		return nil, nil, err
	}
	if data, err := json.Marshal(toc); err == nil && s != nil && s.mkdirAll(filepath.Join(s.dir, archivesDir)) == nil {
		_ = s.writeFile(s.daemonMemo(id), data) // without it, the next run exports again
	}
	return file, toc, nil
}

func save(ctx context.Context, ref Ref, id string, file *os.File) (*contents, error) {
	to := &watchedWriter{to: file}
	if err := docker(ctx, ref, to, "save", id); to.err != nil {
		return nil, cacheError(to.err)
	} else if err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, cacheError(err)
	}
	toc, err := scan(ctx, file)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, malformed(ref, "Docker's export cannot be read ("+reason(err)+")")
	case toc.Compressed:
		return nil, malformed(ref, "Docker's export is no plain tar file")
	}
	return toc, nil
}

// exportAgain takes its offsets anew, since two exports need not be laid out alike.
func (a *archive) exportAgain(ctx context.Context) (*os.File, error) {
	file, toc, err := export(ctx, a.store, a.ref, a.daemonID)
	if err != nil {
		return nil, err
	}
	img, err := findInArchive(a.store, a.ref, a.store.arch, toc)
	if err != nil {
		file.Close()
		return nil, err
	}
	fresh := img.source.(*archive).offsets
	for l := range a.offsets {
		if fresh[l] == 0 {
			file.Close()
			return nil, retryablef("Docker now stores %s in another way; try again", a.ref.label())
		}
	}
	a.offsets = fresh
	return file, nil
}

// docker runs `docker image ARGS`, which obeys DOCKER_HOST and contexts.
func docker(ctx context.Context, ref Ref, stdout io.Writer, args ...string) error {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "docker", append([]string{"image"}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, &stderr, time.Second
	err := cmd.Run()
	said := strings.TrimSpace(stderr.String())
	switch lower := strings.ToLower(said); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return errorf(Unavailable, "%s needs the docker command, which is not on PATH; install it, or use docker-archive:FILE", ref.label())
	case strings.Contains(lower, "no such image"), strings.Contains(lower, "image not known"):
		return errorf(Unavailable, "%s is not among Docker's images; check the name, and build it in an earlier step (buildx needs --load, and build-push-action `load: true`)", ref.label())
	case said == "":
		said = reason(err)
	}
	return retryablef("`docker image %s` failed for %s (%s); check that the daemon runs, that you may use it, and DOCKER_HOST", args[0], ref.label(), quote(withoutAddresses(said)))
}

// withoutAddresses drops the socket's path and the daemon's URL from Docker's words.
func withoutAddresses(said string) string {
	words := strings.Fields(said)
	for i, word := range words {
		if strings.Contains(word, "/") {
			words[i] = "…"
		}
	}
	return strings.Join(words, " ")
}

// watchedWriter tells a full disk from a failure of the command that writes.
type watchedWriter struct {
	to  io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.to.Write(p)
	return n, w.err
}
