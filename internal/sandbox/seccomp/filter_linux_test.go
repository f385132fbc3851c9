package seccomp

import (
	"encoding/binary"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// verdict runs the filter on one call.
func verdict(t *testing.T, goarch string) func(audit, number, arg uint32) uint32 {
	instructions, err := program(goarch)
	if err != nil {
		t.Fatal(err)
	}
	vm, err := bpf.NewVM(instructions)
	if err != nil {
		t.Fatal(err)
	}
	return func(audit, number, arg uint32) uint32 {
		// This machine reads words as a packet has them.
		data := make([]byte, 64)
		for at, word := range map[int]uint32{numberAt: number, archAt: audit, firstArgAt: arg} {
			binary.BigEndian.PutUint32(data[at:], word)
		}
		action, err := vm.Run(data)
		if err != nil {
			t.Fatal(err)
		}
		return uint32(action)
	}
}

// The generator takes the tables from Docker's profile, so with this test the filter is at least as strict.
func TestFilterAllowsExactlyItsTables(t *testing.T) {
	for goarch, abis := range map[string][]abi{"amd64": {abiAMD64, abi386}, "arm64": {abiARM64, abiARM}} {
		run := verdict(t, goarch)
		for _, a := range abis {
			special := []uint32{a.clone, a.clone3, a.personality, a.prlimit64, a.socket, a.socketcall, a.socketpair}
			for _, base := range []uint32{0, 0xf0000, 0x4000_0000} {
				for number := base; number < base+1024; number++ {
					want := uint32(deny)
					if slices.ContainsFunc(a.allowed, func(s span) bool { return s.first <= number && number <= s.last }) {
						want = allow
					} else if number > a.newest {
						want = absent
					}
					if got := run(a.audit, number, 0); got != want && (number == 0 || !slices.Contains(special, number)) {
						t.Errorf("abi %#x, call %d: got %#x, want %#x", a.audit, number, got, want)
					}
				}
			}
		}
		if got := run(0x1234, 0, 0); got == allow {
			t.Error("an unknown ABI is allowed")
		}
	}
}

func TestTablesAreDockers(t *testing.T) {
	generate := exec.Command("go", "run", "./gen")
	generate.Stderr = os.Stderr
	want, err := generate.Output()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("tables.go"); err != nil || string(got) != string(want) {
		t.Errorf("tables.go is out of date (%v); run go generate", err)
	}
}

func TestFilterByName(t *testing.T) {
	run, audit := verdict(t, runtime.GOARCH), map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	for want, calls := range map[uint32][][2]uint32{
		allow: {
			{unix.SYS_READ}, {unix.SYS_EXECVE}, {unix.SYS_STATX}, {unix.SYS_PRLIMIT64, 0}, {unix.SYS_PERSONALITY, 0xffff_ffff},
			{unix.SYS_CLONE, unix.CLONE_VM | unix.CLONE_THREAD}, {unix.SYS_SOCKET, unix.AF_NETLINK}, {unix.SYS_SOCKETPAIR, unix.AF_UNIX},
		},
		deny: {
			{unix.SYS_UNSHARE}, {unix.SYS_SETNS}, {unix.SYS_MOUNT}, {unix.SYS_FSOPEN}, {unix.SYS_BPF}, {unix.SYS_KEYCTL}, {unix.SYS_IO_URING_SETUP},
			{unix.SYS_USERFAULTFD}, {unix.SYS_PERF_EVENT_OPEN}, {unix.SYS_PIDFD_GETFD}, {unix.SYS_PRLIMIT64, 1}, {unix.SYS_PERSONALITY, 0x40000},
			{unix.SYS_CLONE, unix.CLONE_NEWUSER}, {unix.SYS_CLONE, unix.CLONE_NEWNET}, {unix.SYS_CLONE, unix.CLONE_NEWCGROUP},
			{unix.SYS_SOCKET, unix.AF_VSOCK}, {unix.SYS_SOCKET, unix.AF_ALG}, {unix.SYS_SOCKET, unix.AF_PACKET}, {unix.SYS_SOCKETPAIR, unix.AF_TIPC},
		},
		absent: {{unix.SYS_CLONE3}},
	} {
		for _, call := range calls {
			if got := run(audit, call[0], call[1]); got != want {
				t.Errorf("call %d(%#x): got %#x, want %#x", call[0], call[1], got, want)
			}
		}
	}
}
