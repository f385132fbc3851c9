//go:build cgo

package native

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/opencontainers/runtime-spec/specs-go"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/org/verify-action/internal/sandbox/denial"
)

const (
	tunName = "denied0"
	// tunQueue holds a burst of attempts while the recorder is not scheduled.
	tunQueue = 10_000
)

// tunMaker makes the device while libcontainer finishes the container.
type tunMaker struct {
	making sync.WaitGroup
	device *os.File
	err    error
}

// begin is a hook for libcontainer.
func (t *tunMaker) begin(state *specs.State) error {
	// Opened now, while the pid cannot be another's.
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", state.Pid))
	if t.err = err; err == nil {
		t.making.Go(func() {
			defer namespace.Close()
			t.device, t.err = routeToTun(namespace)
		})
	}
	return nil
}

// routeToTun leads the default routes of a network namespace to a new TUN device, and returns its other end.
func routeToTun(namespace *os.File) (device *os.File, err error) {
	err = onDisposableThread(func() (err error) {
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		if device, err = openTun(); err != nil {
			return err
		}
		return configureTun()
	})
	if err != nil && device != nil {
		// With nobody to answer, attempts would hang. Without the device they fail.
		_ = unix.IoctlSetInt(int(device.Fd()), unix.TUNSETPERSIST, 0)
		device.Close()
		device = nil
	}
	return device, err
}

func openTun() (*os.File, error) {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("/dev/net/tun: %w", err)
	}
	request, err := unix.NewIfreq(tunName)
	if err == nil {
		request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
		// A persistent device goes with its namespace, in the background. Closing any other takes some 30 ms.
		err = errors.Join(unix.IoctlIfreq(fd, unix.TUNSETIFF, request), unix.IoctlSetInt(fd, unix.TUNSETPERSIST, 1))
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	// Made non-blocking only now, or Go would have our own poller watch it.
	device := os.NewFile(uintptr(fd), "tun")
	_ = unix.SetNonblock(fd, true)
	return device, nil
}

func configureTun() error {
	handle, err := netlink.NewHandle(unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer handle.Close()
	link, err := handle.LinkByName(tunName)
	if err != nil {
		return err
	}
	if err := errors.Join(handle.LinkSetTxQLen(link, tunQueue), handle.LinkSetUp(link)); err != nil {
		return err
	}
	// Where the host has turned IPv6 off, the sandbox has none either, and no packet to record.
	off, err := os.ReadFile("/proc/sys/net/ipv6/conf/" + tunName + "/disable_ipv6")
	locals := []net.IP{net.ParseIP(denial.LocalIPv4).To4()}
	if err == nil && off[0] == '0' {
		locals = append(locals, net.ParseIP(denial.LocalIPv6))
	}
	for _, local := range locals {
		bits := 8 * len(local)
		address := &netlink.Addr{IPNet: &net.IPNet{IP: local, Mask: net.CIDRMask(bits, bits)}, Flags: unix.IFA_F_NODAD}
		everywhere := &netlink.Route{LinkIndex: link.Attrs().Index, Dst: &net.IPNet{IP: make(net.IP, len(local)), Mask: net.CIDRMask(0, bits)}}
		if err := errors.Join(handle.AddrAdd(link, address), handle.RouteAdd(everywhere)); err != nil {
			return err
		}
	}
	return nil
}
