//go:build unix

package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (c checkout) scanCached(cacheDir string) *Snapshot {
	c.t.Helper()
	s, err := Scan(context.Background(), Options{Dir: c.dir, CacheDir: cacheDir})
	c.must(err)
	return s
}

// warm scans until the files are old enough to be cached, and returns the cache's file.
func (c checkout) warm(cacheDir string, records int) string {
	c.t.Helper()
	for range 100 {
		time.Sleep(110 * time.Millisecond)
		c.scanCached(cacheDir)
		if kept := openStore(cacheDir, c.dir); len(decodeCache(kept.read(c.dir))) == records {
			return kept.path(c.dir)
		}
	}
	c.t.Fatalf("the cache never held %d records", records)
	return ""
}

func TestCache(t *testing.T) {
	c := newCheckout(t, files{".gitattributes": "* text\n", "a": "1", "b": "1\r\n"})
	cacheDir := t.TempDir()
	file := c.warm(cacheDir, 4)
	before, _ := os.Stat(file)
	if c.scanCached(cacheDir).Dirty {
		t.Error("dirty with a warm cache")
	}
	if after, _ := os.Stat(file); !os.SameFile(before, after) {
		t.Error("an unchanged cache was written again")
	}

	good, _ := os.ReadFile(file)
	records := decodeCache(good)
	for i := range records {
		records[i].digest.id = oid(strings.Repeat("x", int(sha1IDs)))
	}
	wrong := encodeCache(records)
	c.must(os.WriteFile(file, wrong, 0o644))
	if !c.scanCached(cacheDir).Dirty {
		t.Error("the cache is not used")
	}
	c.write(files{"cache/workspaces/" + filepath.Base(file): string(wrong)})
	if c.scanCached(c.path("cache")).Dirty {
		t.Error("a cache inside the workspace is believed")
	}
	c.must(os.RemoveAll(c.path("cache")))
	wrong[len(wrong)-1]++
	c.must(os.WriteFile(file, wrong, 0o644))
	if c.scanCached(cacheDir).Dirty {
		t.Error("a damaged cache is believed")
	}

	info, _ := os.Stat(c.path("a"))
	c.write(files{"a": "2"})
	c.must(os.Chtimes(c.path("a"), info.ModTime(), info.ModTime()))
	if !c.scanCached(cacheDir).Dirty {
		t.Error("an edit that kept the size and the mtime is missed")
	}
	if c.scanCached(file).Tree != c.scan().Tree {
		t.Error("a cache that cannot be written changes the tree")
	}
}

func TestCacheSkipsWhatJustChanged(t *testing.T) {
	now := time.Unix(1000, 500)
	for changed, want := range map[time.Time]bool{
		now.Add(-time.Second): true, now.Add(-time.Millisecond): false, now.Add(time.Hour): false,
		time.Unix(998, 0): false, time.Unix(990, 0): true,
	} {
		c := loadCache(store(t.TempDir()), "/checkout", now)
		c.put(cacheKey{stamp: stamp{ctime: changed.UnixNano()}}, digest{})
		if got := len(c.added) == 1; got != want {
			t.Errorf("changed %s before the scan: cached = %v", now.Sub(changed), got)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	for _, n := range []int{1, 15000} {
		content := files{}
		for i := range n {
			content[fmt.Sprintf("pkg%d/sub%d/file%d.go", i/500, i/10, i)] = strings.Repeat(fmt.Sprintf("// %12d\n", i), 256)
		}
		c, cacheDir := newCheckout(b, content), b.TempDir()
		c.warm(cacheDir, n)
		time.Sleep(time.Second) // git too hashes files that are as new as its index.
		c.git("status")
		for _, bench := range []struct {
			name string
			run  func()
		}{
			{"cold", func() { c.scan().View(nil) }},
			{"warm", func() { c.scanCached(cacheDir).View(nil) }},
			{"git-status", func() { c.git("status", "--porcelain") }},
		} {
			b.Run(fmt.Sprintf("%d/%s", n, bench.name), func(b *testing.B) {
				for b.Loop() {
					bench.run()
				}
			})
		}
	}
}
