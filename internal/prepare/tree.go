package prepare

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/org/verify-action/internal/sandbox"
)

// tree writes untrusted entries below one folder, and sums them up.
type tree struct {
	root  *os.Root
	sums  [][sha256.Size]byte
	bytes int64
}

func newTree(dir string) (*tree, error) {
	root, err := os.OpenRoot(dir)
	return &tree{root: root}, err
}

// add keeps every entry removable by its owner, and makes none setuid.
func (t *tree) add(file sandbox.File, content io.Reader) (err error) {
	hash, mode := sha256.New(), file.Mode.Perm()&0o755
	fmt.Fprintf(hash, "%q %v %q\n", file.Path, file.Mode.Type()|mode&0o100, file.Link)
	switch file.Mode.Type() {
	case fs.ModeDir:
		err = t.root.Mkdir(file.Path, mode|0o700)
	case fs.ModeSymlink:
		err = t.root.Symlink(file.Link, file.Path)
	default:
		var to *os.File
		if to, err = t.root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o400); err != nil {
			return err
		}
		var size int64
		size, err = io.Copy(io.MultiWriter(to, hash), content)
		t.bytes += size
		// Compilers' caches go by time.
		err = errors.Join(err, to.Close(), t.root.Chtimes(file.Path, file.ModTime, file.ModTime))
	}
	t.sums = append(t.sums, [sha256.Size]byte(hash.Sum(nil)))
	return err
}

// close returns a digest that does not depend on the order of the entries.
func (t *tree) close() string {
	t.root.Close()
	slices.SortFunc(t.sums, func(a, b [sha256.Size]byte) int { return slices.Compare(a[:], b[:]) })
	hash := sha256.New()
	for _, sum := range t.sums {
		hash.Write(sum[:])
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
