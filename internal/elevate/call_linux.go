//go:build cgo

package elevate

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

const maxFiles = 4

var errGone = errors.New("the privileged helper ended unexpectedly")

// call is one conversation between us and the helper.
type call struct {
	socket *os.File
	enc    *gob.Encoder
	dec    *gob.Decoder
}

func newCall(fd int) *call {
	// Non-blocking, so that Close ends a read in progress.
	_ = unix.SetNonblock(fd, true)
	socket := os.NewFile(uintptr(fd), "helper")
	return &call{socket, gob.NewEncoder(socket), gob.NewDecoder(bufio.NewReader(socket))}
}

// dial opens a call and hands files to the helper with it.
func dial(control *net.UnixConn, files ...*os.File) (*call, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ends[1])
	fds := []int{ends[1]}
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
	}
	if _, _, err := control.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil); err != nil {
		unix.Close(ends[0])
		return nil, errGone
	}
	return newCall(ends[0]), nil
}

// accept waits for the next call and its files.
func accept(control *net.UnixConn) (*call, []*os.File, error) {
	rights := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, nil, err
	}
	fds := descriptors(rights[:n])
	if len(fds) == 0 {
		return nil, nil, io.EOF
	}
	var files []*os.File
	for _, fd := range fds[1:] {
		files = append(files, os.NewFile(uintptr(fd), "pipe"))
	}
	return newCall(fds[0]), files, nil
}

func descriptors(control []byte) []int {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) != 1 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	return fds
}

// sendDevice passes a device on and closes it, so that root never reads what a sandbox sends.
func sendDevice(socket, device *os.File) error {
	defer device.Close()
	return unix.Sendmsg(int(socket.Fd()), []byte{0}, unix.UnixRights(int(device.Fd())), nil, 0)
}

// receiveDevice returns the device that has been sent, or nil.
func receiveDevice(socket int) *os.File {
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, _ := unix.Recvmsg(socket, make([]byte, 1), rights, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	for _, fd := range descriptors(rights[:max(n, 0)]) {
		_ = unix.SetNonblock(fd, true)
		return os.NewFile(uintptr(fd), "tun")
	}
	return nil
}

func (c *call) ask(req request) (reply, error) {
	if c.enc.Encode(req) != nil {
		return reply{}, errGone
	}
	return c.receive()
}

func (c *call) receive() (reply, error) {
	var r reply
	if c.dec.Decode(&r) != nil {
		return reply{}, errGone
	}
	return r, r.Fault.err()
}

func (c *call) close() { c.socket.Close() }

// requirePeer refuses a socket whose other end is not uid's. Anyone can reach an abstract socket.
func requirePeer(conn *net.UnixConn, uid int) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = errors.Join(controlErr, err); err != nil {
		return err
	}
	if int(peer.Uid) != uid {
		return fmt.Errorf("the socket's other end belongs to uid %d, not %d", peer.Uid, uid)
	}
	return nil
}
