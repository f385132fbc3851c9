package oci

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/org/verify-action/internal/oci/layers"
)

const (
	maxMembers = 100_000
	// maxHeld bounds the names and JSON that a table of contents holds.
	maxHeld = 64 << 20
)

// contents is the table of contents of a tar file.
type contents struct {
	// Stamp is the file's, as of when it was read.
	Stamp      string
	Compressed bool
	Members    map[string]member
}

type member struct {
	// Offset is where the data starts in the uncompressed tar, and never zero.
	Offset, Size int64
	Link         string `json:",omitempty"`
	// Data is kept of JSON files, because the manifest that says which of them
	// matter may come last.
	Data []byte `json:",omitempty"`
}

// find follows links, with which Docker and Podman store a repeated layer. It
// returns the zero member if there is no such file.
func (c *contents) find(name string) member {
	for range 8 {
		m := c.Members[path.Join("/", name)]
		if m.Link == "" {
			return m
		}
		name = m.Link
	}
	return member{}
}

// readContents seeks through a plain tar in no time. A compressed one must be
// read whole, so its table is remembered in s, which may be nil, for as long as
// the file provably has not changed.
func readContents(ctx context.Context, s *Store, file *os.File) (*contents, error) {
	stamp, changed := fileStamp(file)
	// A write within the clock's tick could leave a stamp as it was.
	if s == nil || stamp == "" || time.Since(changed) < s.settle {
		return scan(ctx, file)
	}
	memo := filepath.Join(s.dir, archivesDir, hexOf(digestOf([]byte(file.Name()))))
	var remembered contents
	if data, err := readDocumentFile(memo); err == nil && decode(data, &remembered) == nil && remembered.Stamp == stamp {
		return &remembered, nil
	}
	toc, err := scan(ctx, file)
	if err != nil {
		return nil, err
	}
	toc.Stamp = stamp
	if data, err := json.Marshal(toc); err == nil && toc.Compressed && s.mkdirAll(filepath.Dir(memo)) == nil {
		_ = s.writeFile(memo, data) // without it, the next run reads the file again
	}
	return toc, nil
}

func scan(ctx context.Context, file *os.File) (*contents, error) {
	inflated, compressed, err := layers.Decompress(file)
	if err != nil {
		return nil, err
	}
	counted := &progressReader{ctx: ctx, r: inflated}
	entries := tar.NewReader(counted)
	position := func() (int64, error) { return counted.bytes, nil }
	if !compressed {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return nil, err
		}
		entries = tar.NewReader(file)
		position = func() (int64, error) { return file.Seek(0, io.SeekCurrent) }
	}

	toc := &contents{Compressed: compressed, Members: map[string]member{}}
	for count, held := 0, 0; ; count++ {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return toc, nil
		} else if err != nil {
			return nil, err
		}
		name := path.Join("/", header.Name)
		var m member
		switch header.Typeflag {
		case tar.TypeSymlink:
			m.Link = path.Join(path.Dir(name), header.Linkname)
		case tar.TypeLink:
			m.Link = header.Linkname
		case tar.TypeReg:
			m.Size = header.Size
			if m.Offset, err = position(); err != nil {
				return nil, err
			}
			if m.Data, err = readIfJSON(entries, header.Size); err != nil {
				return nil, err
			}
		}
		toc.Members[name] = m
		if held += len(name) + len(m.Link) + len(m.Data); held > maxHeld || count >= maxMembers {
			return nil, fmt.Errorf("it has more than %d files or %d MiB of JSON", maxMembers, maxHeld>>20)
		}
	}
}

func readIfJSON(r io.Reader, size int64) ([]byte, error) {
	if size > maxDocument {
		return nil, nil
	}
	head := make([]byte, min(size, 16))
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	if start := bytes.TrimLeft(head, " \t\r\n\xef\xbb\xbf"); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return nil, nil
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(head), r))
}
