package workspace

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"
)

func FuzzRules(f *testing.F) {
	f.Add("!/a/**/[!b-d[:digit:]]*.o \r\n", "a/x/y.o")
	f.Add("[attr]m m text\n\"a b\" m -x !y z=1\n", "a b")
	f.Add(strings.Repeat("**/*a*a*a/", 20)+"b", strings.Repeat("aaaaaaaa/", 60)+"c")
	f.Fuzz(func(t *testing.T, text, path string) {
		parseIgnore([]byte(text), true).decide(path, false)
		for _, rule := range parseAttrs([]byte(text), false).rules {
			rule.matches(path, false)
		}
		if path == "" || strings.Contains(path, "/") {
			return
		}
		var escaped []byte
		for _, b := range []byte(path) {
			escaped = append(escaped, '\\', b)
		}
		if p, ok := parsePattern(string(escaped), false); !ok || !p.matches(path, false) || p.matches(path+"x", false) {
			t.Errorf("%q, escaped, does not match just itself", path)
		}
	})
}

func FuzzGitOutput(f *testing.F) {
	f.Add("H 100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 0\ta/b\x00")
	f.Add("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 blob 0\n\nHEAD missing\n")
	f.Fuzz(func(t *testing.T, out string) {
		if index, err := parseIndex(out); err == nil && out != "" && index.empty() {
			t.Error("a record was dropped")
		}
		objects, _ := parseObjects([]byte(out))
		for _, o := range objects {
			if algorithm(len(o.id)).sum(o.kind, o.data) != o.id {
				t.Error("an object does not match its id")
			}
		}
		subtree([]byte(out), "a", int(sha1IDs))
	})
}

func FuzzCache(f *testing.F) {
	seed := encodeCache([]cacheRecord{{cacheKey{algorithm: sha1IDs}, digest{id: sha1IDs.sum("blob", nil)}}})
	f.Add(seed[len(cacheHeader) : len(seed)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append([]byte(cacheHeader), body...)
		records := decodeCache(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
		if once := encodeCache(records); !bytes.Equal(once, encodeCache(decodeCache(once))) {
			t.Error("records do not survive a round trip")
		}
	})
}
