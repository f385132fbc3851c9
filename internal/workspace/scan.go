package workspace

import (
	"context"
	"fmt"
)

func (s *Snapshot) scan(ctx context.Context, _ string) (err error) {
	s.root, err = walk(ctx, s.Dir, s.private)
	return err
}

func unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %q in the workspace: %w", path, err)
}
