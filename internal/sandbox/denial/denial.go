// Package denial refuses what a sandbox sends to the network, and keeps a record.
//
// The sandbox's default routes lead to a TUN device whose other end is a
// Recorder. That has no socket: it can answer a packet, never forward one.
package denial

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The addresses on the device. The IPv4 ones are from a block that is never
// routed (RFC 7335), so that no address a program means to reach is local.
const (
	LocalIPv4  = "192.0.0.2"
	LocalIPv6  = "fd76:6572:6966::2"
	Nameserver = "192.0.0.1"
)

// MaxAttempts bounds the distinct names, and apart from them the distinct addresses, in a Record.
const MaxAttempts = 100

// Attempt is one thing that a sandbox tried to reach.
type Attempt struct {
	// Protocol is dns, tcp, udp, icmp, or ip-N for another protocol N.
	Protocol string
	// Name is set for dns, and Address for all others. Name is printable ASCII.
	Name    string
	Address netip.Addr
	Port    uint16
}

// Counted is an attempt and how often it was made.
type Counted struct {
	Attempt
	Count int64
}

// Record is all that a sandbox tried.
type Record struct {
	// Attempts has the names first, and each kind in the order of first sight.
	Attempts []Counted
	// Unlisted counts the attempts that came once the list was full.
	Unlisted int64
}

// Recorder answers for the whole network.
type Recorder struct {
	device *os.File
	local  func(name string) bool
	done   chan error

	order            map[Attempt]int
	counts           map[Attempt]int64
	names, addresses int
	unlisted         int64
}

// Start serves a non-blocking TUN device until Stop, which closes it. Questions
// about hostname, which a resolver may pass on although it is local, are no attempts.
func Start(device *os.File, hostname string) *Recorder {
	r := newRecorder(hostname)
	r.device, r.done = device, make(chan error, 1)
	go func() { r.done <- r.serve() }()
	return r
}

func newRecorder(hostname string) *Recorder {
	return &Recorder{order: map[Attempt]int{}, counts: map[Attempt]int64{}, local: func(name string) bool {
		return name == hostname || name == "localhost" || strings.HasSuffix(name, ".localhost") || reversesLocal(name)
	}}
}

func (r *Recorder) serve() error {
	packet := make([]byte, 1<<16)
	for {
		n, err := r.device.Read(packet)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return r.drain(packet)
		} else if err != nil {
			return err
		}
		if reply := r.refuse(packet[:n]); reply != nil {
			// If the sender has gone there is nobody to tell.
			_, _ = r.device.Write(reply)
		}
	}
}

// drain records what is still queued: a last packet sent just before an exit.
func (r *Recorder) drain(packet []byte) error {
	raw, err := r.device.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) {
		for {
			n, err := readNow(fd, packet)
			if n <= 0 && !errors.Is(err, syscall.EINTR) {
				return
			}
			r.refuse(packet[:max(n, 0)])
		}
	})
}

// Stop returns the record, which is whole if every process of the sandbox is dead and there is no error.
func (r *Recorder) Stop() (Record, error) {
	defer r.device.Close()
	if err := r.device.SetReadDeadline(time.Now()); err != nil {
		return Record{}, err
	}
	err := <-r.done
	return r.record(), err
}

func (r *Recorder) note(a Attempt) {
	if _, listed := r.order[a]; !listed {
		distinct, rank := &r.addresses, MaxAttempts
		if a.Protocol == "dns" {
			distinct, rank = &r.names, 0
		}
		if *distinct == MaxAttempts {
			r.unlisted++
			return
		}
		r.order[a] = rank + *distinct
		*distinct++
	}
	r.counts[a]++
}

func (r *Recorder) record() Record {
	record := Record{Unlisted: r.unlisted}
	for _, a := range slices.SortedFunc(maps.Keys(r.order), func(a, b Attempt) int { return cmp.Compare(r.order[a], r.order[b]) }) {
		record.Attempts = append(record.Attempts, Counted{a, r.counts[a]})
	}
	return record
}
