package denial

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// sent builds a packet from the sandbox. It is only ever handed to a function.
func sent(to string, protocol byte, payload []byte) []byte {
	back := packet{from: netip.MustParseAddr(to), to: netip.MustParseAddr(LocalIPv4)}
	if back.from.Is6() {
		back.to = netip.MustParseAddr(LocalIPv6)
	}
	return back.reply(protocol, append(payload, 0, 0), len(payload))
}

func segment(port uint16, flags byte) []byte {
	return append(be.AppendUint16([]byte{0x80, 0}, port), 0, 0, 0, 41, 0, 0, 0, 0, 5<<4, flags, 0, 0, 0, 0, 0, 0)
}

func datagram(port uint16, data []byte) []byte {
	return append(append(be.AppendUint16([]byte{0x80, 0}, port), 0, 0, 0, 0), data...)
}

func question(t testing.TB, server, name string) []byte {
	message := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}}}
	data, err := message.Pack()
	if err != nil {
		t.Fatal(err)
	}
	return sent(server, udp, datagram(53, data))
}

func listed(r *Recorder) []string {
	var lines []string
	for _, a := range r.record().Attempts {
		target := a.Name
		if target == "" {
			target = netip.AddrPortFrom(a.Address, a.Port).String()
		}
		lines = append(lines, fmt.Sprint(a.Protocol, " ", target, " ", a.Count))
	}
	return lines
}

func TestAttemptsAreListedAndChatterIsNot(t *testing.T) {
	r := newRecorder("sandbox")
	for _, raw := range [][]byte{
		sent("192.0.2.1", tcp, segment(443, 0x02)), sent("192.0.2.1", tcp, segment(443, 0x02)), sent("192.0.2.1", tcp, segment(80, 0x04)),
		sent("2001:db8::1", destOpts, append([]byte{udp, 0, 0, 0, 0, 0, 0, 0}, datagram(123, nil)...)),
		sent("192.0.2.1", icmp4, []byte{8, 0}), sent("192.0.2.1", 132, nil),
		question(t, Nameserver, "Example.TEST."), question(t, "192.0.2.53", "example.test."), question(t, Nameserver, "a\n::b.test."),

		sent("192.0.2.1", icmp4, []byte{3, 3}), sent("224.0.0.22", igmp, nil), sent("ff02::2", icmp6, []byte{133, 0}),
		sent("ff02::16", hopByHop, []byte{icmp6, 0, 0, 0, 0, 0, 0, 0, 143, 0}),
		question(t, Nameserver, "sandbox."), question(t, Nameserver, "app.localhost."), question(t, Nameserver, "5.0.0.127.in-addr.arpa."),
		question(t, Nameserver, strings.Repeat("0.", 32)+"ip6.arpa."), question(t, Nameserver, strings.Repeat("0.", 29)+"8.e.f.ip6.arpa."),
	} {
		r.refuse(raw)
	}
	want := []string{
		"dns example.test 2", `dns a\010\058\058b.test 1`,
		"tcp 192.0.2.1:443 2", "udp [2001:db8::1]:123 1", "icmp 192.0.2.1:0 1", "ip-132 192.0.2.1:0 1", "udp 192.0.2.53:53 1",
	}
	if got := listed(r); !slices.Equal(got, want) {
		t.Errorf("got %q,\nwant %q", got, want)
	}
}

func TestAPortScanDoesNotCrowdOutNames(t *testing.T) {
	r := newRecorder("sandbox")
	for port := range uint16(MaxAttempts + 7) {
		r.refuse(sent("192.0.2.1", tcp, segment(port, 0x02)))
	}
	r.refuse(question(t, Nameserver, "late.test."))
	if got := r.record(); len(got.Attempts) != MaxAttempts+1 || got.Unlisted != 7 || got.Attempts[0].Name != "late.test" {
		t.Errorf("%d listed, %d not, first %+v", len(got.Attempts), got.Unlisted, got.Attempts[0])
	}
}

func FuzzRefuse(f *testing.F) {
	f.Add(sent("192.0.2.1", tcp, segment(443, 0x02)))
	f.Add(sent("2001:db8::1", fragment, []byte{icmp6, 0, 0, 1, 0, 0, 0, 0, 128, 0}))
	f.Add(question(f, Nameserver, "example.test."))
	plain := regexp.MustCompile(`^[a-z0-9_.\\-]*$`)
	f.Fuzz(func(t *testing.T, raw []byte) {
		r := newRecorder("sandbox")
		if reply := r.refuse(raw); reply != nil {
			in, _ := parse(raw)
			if out, ok := parse(reply); !ok || out.to != in.from || out.from != in.to || len(reply) > 1280 {
				t.Errorf("the reply does not go back to the sender: %x", reply)
			}
		}
		for _, a := range r.record().Attempts {
			if !plain.MatchString(a.Name) {
				t.Errorf("the name %q is not plain", a.Name)
			}
		}
	})
}
