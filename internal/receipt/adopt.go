package receipt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// SetJobs has the summary list the jobs of all shards. The shard is nil if they were merged.
func (o *Out) SetJobs(jobs []string, shard *Shard) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.jobs, o.shard = jobs, shard
}

// Adopt copies Receipts[i] of another run byte for byte, with its evidence and all that it binds.
// Hashes are checked on the way, so that what was audited is what is copied.
func (o *Out) Adopt(from *Run, i int) error {
	rec, sum := from.Receipts[i], from.Summary.Checks[i].SHA256
	root, err := os.OpenRoot(from.ReceiptDir(i))
	if err != nil {
		return err
	}
	defer root.Close()
	folder, err := o.Check(rec.Name())
	if err != nil {
		return err
	}
	copied := map[string]bool{}
	for _, file := range rec.Files() {
		if copied[file.Path] {
			continue
		}
		copied[file.Path] = true
		if err := folder.copyFrom(root, file); err != nil {
			return err
		}
	}
	documents := append(Attestation{}.ofCheck(), document{name: ReceiptName})
	for j, d := range documents {
		data, err := readFile(root, d.name, maxReceiptBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if d.name == ReceiptName && hashOf(data) != sum {
			return changedMeanwhile(d.name)
		}
		documents[j].data = data
	}
	if err := writeDocuments(o.journal, folder.root, folder.name+"/", documents); err != nil {
		return err
	}
	folder.written.Store(&written{receipt: rec, sha256: sum})
	return nil
}

func (f *Folder) copyFrom(root *os.Root, want File) error {
	source, _, err := openRegular(root, want.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	got, err := f.Add(want.Path, source)
	if err == nil && got != want {
		return changedMeanwhile(want.Path)
	}
	return err
}

func changedMeanwhile(name string) error {
	return fmt.Errorf("%.200q changed while it was being copied; wait for whatever writes there, and try again", name)
}
