//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// attempt tries each PROTOCOL=TARGET and prints whether it was refused, answered, or met with silence.
func attempt(targets []string) {
	for _, each := range targets {
		protocol, target, _ := strings.Cut(each, "=")
		switch err := reach(protocol, target); {
		case err == nil:
			fmt.Println("answered")
		case os.IsTimeout(err):
			fmt.Println("silence")
		default:
			fmt.Println("refused")
		}
	}
}

func reach(protocol, target string) error {
	const patience = 20 * time.Second
	var conn net.Conn
	var err error
	message := []byte("hello")
	switch protocol {
	case "dns":
		_, err = net.LookupIP(target)
		return err
	case "icmp":
		conn, message, err = ping(net.ParseIP(target))
	default:
		conn, err = net.DialTimeout(protocol, target, patience)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	check(conn.SetDeadline(time.Now().Add(patience)))
	if _, err = conn.Write(message); err == nil {
		_, err = conn.Read(make([]byte, 64))
	}
	return err
}

// ping opens the kind of socket that needs no capability, and returns an echo request for it.
func ping(ip net.IP) (net.Conn, []byte, error) {
	family, protocol, echo := unix.AF_INET6, unix.IPPROTO_ICMPV6, byte(128)
	var to unix.Sockaddr = &unix.SockaddrInet6{Addr: [16]byte(ip.To16())}
	if v4 := ip.To4(); v4 != nil {
		family, protocol, echo, to = unix.AF_INET, unix.IPPROTO_ICMP, 8, &unix.SockaddrInet4{Addr: [4]byte(v4)}
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM, protocol)
	if err != nil {
		return nil, nil, err
	}
	if err := unix.Connect(fd, to); err != nil {
		return nil, nil, err
	}
	conn, err := net.FileConn(os.NewFile(uintptr(fd), "ping"))
	return conn, []byte{echo, 0, 0, 0, 0, 0, 0, 1}, err
}

// syscalls makes calls whose arguments are invalid or harmless, so that without a filter most would give another error.
func syscalls() {
	for _, call := range []struct {
		name          string
		number, first uintptr
	}{
		{"unshare", unix.SYS_UNSHARE, unix.CLONE_NEWUSER}, {"clone", unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS}, {"mount", unix.SYS_MOUNT, 1},
		{"bpf", unix.SYS_BPF, 999}, {"keyctl", unix.SYS_KEYCTL, 999}, {"io_uring", unix.SYS_IO_URING_SETUP, 0}, {"vsock", unix.SYS_SOCKET, unix.AF_VSOCK},
		{"prlimit", unix.SYS_PRLIMIT64, 1}, {"clone3", unix.SYS_CLONE3, 0},
	} {
		_, _, errno := syscall.RawSyscall6(call.number, call.first, 0, 0, 0, 0, 0)
		fmt.Printf("%s: %v\n", call.name, errno)
	}
}
