package workspace

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	cacheHeader = "verify-action hashes 1\n"
	// recordHead is a record without its id: a stamp, the id's size, the form and flags.
	recordHead = 4*8 + 3
	// cacheMaxAge is when the file of a workspace that may be long gone is dropped.
	cacheMaxAge = 30 * 24 * time.Hour
)

type cacheKey struct {
	stamp
	algorithm algorithm
	form      form
}

type cacheRecord struct {
	key    cacheKey
	digest digest
}

// statCache remembers the hashes of one workspace's files. A nil one keeps
// nothing. Losing it only costs time, so no failure here is an error.
type statCache struct {
	file    string
	started time.Time

	loaded []cacheRecord
	byKey  map[cacheKey]int
	used   []atomic.Bool

	mu    sync.Mutex
	added map[cacheKey]digest
}

func loadCache(cacheDir, dir, untrusted string, started time.Time) *statCache {
	if cacheDir == "" || !hasStamps {
		return nil
	}
	// Whoever wrote the workspace could have written a cache that lies in it.
	if _, inside := within(untrusted, resolve(cacheDir)); inside {
		return nil
	}
	name := sha256.Sum256([]byte(dir))
	c := &statCache{
		file:    filepath.Join(cacheDir, "workspaces", hex.EncodeToString(name[:16])),
		started: started,
		added:   map[cacheKey]digest{},
	}
	data, _ := os.ReadFile(c.file)
	c.loaded = decodeCache(data)
	c.byKey, c.used = make(map[cacheKey]int, len(c.loaded)), make([]atomic.Bool, len(c.loaded))
	for i, r := range c.loaded {
		c.byKey[r.key] = i
	}
	return c
}

func (c *statCache) get(key cacheKey) (digest, bool) {
	if c == nil {
		return digest{}, false
	}
	i, ok := c.byKey[key]
	if !ok {
		return digest{}, false
	}
	c.used[i].Store(true)
	return c.loaded[i].digest, true
}

// put skips a file that changed so lately that a second change could fall in
// the same tick of the file system's clock, and leave the stamp as it is.
func (c *statCache) put(key cacheKey, d digest) {
	tick := 100 * time.Millisecond
	if key.ctime%int64(time.Second) == 0 {
		tick = 3 * time.Second // It keeps whole seconds, or pairs of them.
	}
	if c == nil || key.ctime <= 0 || key.ctime >= c.started.Add(-tick).UnixNano() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.added[key] = d
}

// save writes the records that this scan needed, if they are not those that it found.
func (c *statCache) save() {
	if c == nil {
		return
	}
	changed := len(c.added) > 0
	for i := range c.used {
		changed = changed || !c.used[i].Load()
	}
	if !changed {
		return
	}
	var records []cacheRecord
	for i, r := range c.loaded {
		if c.used[i].Load() {
			records = append(records, r)
		}
	}
	for key, d := range c.added {
		records = append(records, cacheRecord{key, d})
	}
	dir := filepath.Dir(c.file)
	if os.MkdirAll(dir, 0o755) != nil {
		return
	}
	temp, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return
	}
	_, err = temp.Write(encodeCache(records))
	if errors.Join(err, temp.Close()) != nil || os.Rename(temp.Name(), c.file) != nil {
		_ = os.Remove(temp.Name())
	}
	if len(c.loaded) == 0 {
		sweep(dir, c.started.Add(-cacheMaxAge))
	}
}

func sweep(dir string, before time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		_, notHex := hex.DecodeString(name)
		ours := len(name) == 32 && notHex == nil || strings.HasPrefix(name, "new-")
		if info, err := entry.Info(); ours && err == nil && info.Mode().IsRegular() && info.ModTime().Before(before) {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

func encodeCache(records []cacheRecord) []byte {
	data := append(make([]byte, 0, 64+len(records)*(recordHead+sha256.Size)), cacheHeader...)
	for _, r := range records {
		for _, n := range []uint64{r.key.inode, uint64(r.key.ctime), uint64(r.key.mtime), uint64(r.key.size)} {
			data = binary.LittleEndian.AppendUint64(data, n)
		}
		var flags byte
		if r.digest.hasCR {
			flags |= 1
		}
		if r.digest.binary {
			flags |= 2
		}
		data = append(append(data, byte(r.key.algorithm), byte(r.key.form), flags), r.digest.id...)
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decodeCache returns nothing for a file that is damaged anywhere.
func decodeCache(data []byte) []cacheRecord {
	end := len(data) - crc32.Size
	if end < len(cacheHeader) || string(data[:len(cacheHeader)]) != cacheHeader ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	// The ids are slices of one string, not an allocation each.
	text := oid(data[:end])
	records := make([]cacheRecord, 0, end/(recordHead+int(sha1IDs)))
	for at := len(cacheHeader); at < end; {
		head := data[at:end]
		if len(head) < recordHead || len(head) < recordHead+int(head[32]) {
			return nil
		}
		number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(head[8*i:])) }
		key := cacheKey{stamp{uint64(number(0)), number(1), number(2), number(3)}, algorithm(head[32]), form(head[33])}
		at += recordHead + int(key.algorithm)
		records = append(records, cacheRecord{key, digest{
			id: text[at-int(key.algorithm) : at], hasCR: head[34]&1 != 0, binary: head[34]&2 != 0,
		}})
	}
	return records
}
