//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// handBack gives what we wrote to the user who ran the whole command under
// sudo, since files of root's would break their next checkout. A cache that is
// not in a folder of theirs is root's own, and unpacked layers always are.
func handBack(out, cache string) {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	if os.Geteuid() != 0 || uidErr != nil || gidErr != nil || uid == 0 {
		return
	}
	giveTree(out, "", uid, gid)
	if ownedBy(cache, uid) || ownedBy(filepath.Dir(cache), uid) {
		giveTree(cache, filepath.Base(layerDir(cache)), uid, gid)
	}
}

// giveTree changes the owner of dir and all in it, but not of what is inside except.
func giveTree(dir, except string, uid, gid int) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
		_ = root.Lchown(name, uid, gid)
		if name == except {
			return fs.SkipDir
		}
		return nil
	})
}

func ownedBy(path string, uid int) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == uid
}
