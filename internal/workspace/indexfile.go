package workspace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
)

// errAskGit is for an index that is split, sparse, damaged or of a kind to come.
var errAskGit = errors.New("this index is not a plain one")

// indexEntry is one file of the index. Its slices last only until the next entry is read.
type indexEntry struct {
	path, id []byte
	mode     mode
	// ours is set for our side of a conflict, and skipped is the skip-worktree bit.
	ours, skipped bool
}

// readIndexFile visits the index's entries without starting git, which would take longer than all the rest of a
// small scan. It calls begin before the first, and again whenever what was visited is to be forgotten.
func (r *repo) readIndexFile(begin func(), visit func(*indexEntry)) error {
	file, size, err := openRegular(filepath.Join(r.gitDir, "index"), 0, maxGitOutput)
	if errors.Is(err, fs.ErrNotExist) {
		begin()
		return nil
	} else if err != nil {
		return errAskGit
	}
	defer file.Close()
	// Only git's settings name the hash, but the entries do not line up under the wrong one.
	for _, a := range []algorithm{sha1IDs, sha256IDs} {
		begin()
		if err = decodeIndex(io.NewSectionReader(file, 0, size-int64(a)), a, visit); err == nil {
			break
		}
	}
	return err
}

// decodeIndex reads versions 2 to 4 of gitformat-index(5), up to the checksum.
func decodeIndex(from *io.SectionReader, a algorithm, visit func(*indexEntry)) error {
	const extended, skipWorktree, longName, modeAt, idAt = 0x4000, 0x4000, 0xfff, 24, 40
	in := bufio.NewReaderSize(from, int(min(from.Size(), 2*maxIndexPath)))
	head := make([]byte, idAt+int(a)+4)
	if _, err := io.ReadFull(in, head[:12]); err != nil || string(head[:7]) != "DIRC\x00\x00\x00" || head[7] < 2 || head[7] > 4 {
		return errAskGit
	}
	compressed, e, pathBytes := head[7] == 4, &indexEntry{id: head[idAt : idAt+int(a)]}, 0
	for range binary.BigEndian.Uint32(head[8:]) {
		fixed := len(head) - 2
		_, err := io.ReadFull(in, head[:fixed])
		flags := binary.BigEndian.Uint16(head[fixed-2:])
		if e.skipped = false; err == nil && flags&extended != 0 {
			_, err = io.ReadFull(in, head[fixed:])
			e.skipped, fixed = binary.BigEndian.Uint16(head[fixed:])&skipWorktree != 0, len(head)
		}
		// Version 4 says how much of the path before to drop.
		drop := len(e.path)
		if compressed {
			drop = readOffset(in)
		}
		rest, restErr := in.ReadSlice(0)
		if err != nil || restErr != nil || drop < 0 || drop > len(e.path) {
			return errAskGit
		}
		e.path = append(e.path[:len(e.path)-drop], rest[:len(rest)-1]...)
		if !compressed {
			_, err = in.Discard(-(fixed + len(rest)) & 7)
		}
		e.mode, e.ours = modeOf(binary.BigEndian.Uint32(head[modeAt:])), flags>>12&3 == 2
		pathBytes += len(e.path)
		if err != nil || e.mode == "" || len(e.path) == 0 || len(e.path) > maxIndexPath || pathBytes > maxGitOutput ||
			int(flags&longName) != min(len(e.path), longName) {
			return errAskGit
		}
		visit(e)
	}
	return skipExtensions(in)
}

func modeOf(bits uint32) mode {
	switch bits {
	case 0o100644:
		return modeFile
	case 0o100755:
		return modeExecutable
	case 0o120000:
		return modeLink
	case 0o160000:
		return modeSubmodule
	}
	return ""
}

// readOffset reads git's variable-width number. It is negative if there is none that a path could need.
func readOffset(in io.ByteReader) int {
	for n := -1; n <= maxIndexPath; {
		b, err := in.ReadByte()
		if n = (n+1)<<7 | int(b&0x7f); err != nil {
			break
		} else if b&0x80 == 0 {
			return n
		}
	}
	return -1
}

// skipExtensions refuses those that change what the entries mean: git names all others with a capital.
func skipExtensions(in *bufio.Reader) error {
	for head := make([]byte, 8); ; {
		if _, err := io.ReadFull(in, head); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || head[0] < 'A' || head[0] > 'Z' {
			return errAskGit
		}
		if _, err := in.Discard(int(binary.BigEndian.Uint32(head[4:]))); err != nil {
			return errAskGit
		}
	}
}

// below returns the entry's path from a folder, given with its slash, if it lies there.
func (e *indexEntry) below(folder string) ([]byte, bool) {
	return bytes.CutPrefix(e.path, []byte(folder))
}
