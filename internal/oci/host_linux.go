package oci

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// fileStamp returns text that changes whenever the file does, and when that
// last was. It rests on ctime, which unlike mtime no user can set back.
func fileStamp(file *os.File) (stamp string, changed time.Time) {
	info, err := file.Stat()
	if err != nil {
		return "", changed
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()), time.Unix(stat.Ctim.Unix())
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{uid: int(stat.Uid), gid: int(stat.Gid)}
}

// runAs also clears the supplementary groups, which would be root's.
func runAs(cmd *exec.Cmd, who account) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(who.uid), Gid: uint32(who.gid)}}
	return nil
}
