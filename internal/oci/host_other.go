//go:build !linux

package oci

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

func fileStamp(*os.File) (string, time.Time) { return "", time.Time{} }

func ownerOf(fs.FileInfo) account { return account{} }

func runAs(*exec.Cmd, account) error { return errors.New("it is not run under sudo on this system") }
