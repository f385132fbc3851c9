package workspace

import "runtime"

// mode is the mode of an entry as a tree object spells it.
type mode string

const (
	modeFile       mode = "100644"
	modeExecutable mode = "100755"
	modeLink       mode = "120000"
	modeSubmodule  mode = "160000"
	modeTree       mode = "40000"
)

func modeOnDisk(n *node) mode {
	switch {
	case n.kind == kindLink:
		return modeLink
	case n.permissions&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

// indexMode is the mode that the index gives a file, as far as that can be had on disk.
func (e *entry) indexMode() mode {
	if m := e.tracked.mode; m == modeExecutable || m == modeLink && runtime.GOOS == "windows" {
		return m
	}
	return modeFile
}

// settleModes takes modes from the index where the file system has none.
// core.fileMode=false is believed only if all files look alike, as they do on
// such a file system; otherwise it would hide a chmod that the sandbox sees.
func (b *builder) settleModes() {
	var differing []*entry
	var plain, executable bool
	for _, e := range b.files {
		if e.mode == modeLink {
			continue
		}
		plain, executable = plain || e.mode == modeFile, executable || e.mode == modeExecutable
		if e.indexMode() != e.mode {
			differing = append(differing, e)
		}
	}
	switch {
	case len(differing) == 0:
		return
	case runtime.GOOS == "windows":
	case b.config().enabled("core.filemode", true):
		return
	case plain && executable:
		b.warn("core.fileMode is false, but this file system keeps modes, so the changed mode of %q counts", differing[0].node.path)
		return
	default:
		b.warn("core.fileMode is false, so source.tree has git's mode for %q and not the one that the sandbox sees", differing[0].node.path)
	}
	for _, e := range differing {
		e.mode = e.indexMode()
	}
}
