package denial

import (
	"fmt"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

const dnsPort = 53

// refuse records a packet if it is an attempt, and returns the answer that makes the sender give up at once.
func (r *Recorder) refuse(raw []byte) []byte {
	p, ok := parse(raw)
	if !ok {
		return nil
	}
	const syn, ack, echo4, echo6 = 0x02, 0x10, 8, 128
	switch {
	case p.protocol == tcp:
		if len(p.payload) < 20 || p.payload[13]&(syn|ack) != syn {
			return nil
		}
		r.note(Attempt{Protocol: "tcp", Address: p.to, Port: be.Uint16(p.payload[2:])})
		return p.reset()
	case p.protocol == udp && len(p.payload) >= 8:
		attempt := Attempt{Protocol: "udp", Address: p.to, Port: be.Uint16(p.payload[2:])}
		var answer []byte
		if attempt.Port == dnsPort {
			answer = r.refuseName(p)
		}
		// Asking the nameserver that we gave it tells nothing more; asking another does.
		if answer == nil || p.to.String() != Nameserver {
			r.note(attempt)
		}
		if answer != nil {
			return answer
		}
	case p.protocol == icmp4 || p.protocol == icmp6:
		// With no capabilities a program can send only echoes. The rest is the kernel's own chatter.
		if len(p.payload) == 0 || p.protocol == icmp4 && p.payload[0] != echo4 || p.protocol == icmp6 && p.payload[0] != echo6 {
			return nil
		}
		r.note(Attempt{Protocol: "icmp", Address: p.to})
	case p.protocol == igmp:
		return nil
	default:
		r.note(Attempt{Protocol: fmt.Sprintf("ip-%d", p.protocol), Address: p.to})
	}
	return p.unreachable()
}

// reset refuses a connection. To TCP, an ICMP error may be only a reason to try again.
func (p packet) reset() []byte {
	const rstAck = 0x14
	segment := make([]byte, 20)
	copy(segment, p.payload[2:4])
	copy(segment[2:], p.payload[:2])
	be.PutUint32(segment[8:], be.Uint32(p.payload[4:])+1)
	segment[12], segment[13] = 5<<4, rstAck
	return p.reply(tcp, segment, 16)
}

// unreachable is "port unreachable", which every kind of socket takes as final.
func (p packet) unreachable() []byte {
	quoted := p.raw[:min(len(p.raw), 512)]
	if p.to.Is6() {
		return p.reply(icmp6, append([]byte{1, 4, 0, 0, 0, 0, 0, 0}, quoted...), 2)
	}
	return p.reply(icmp4, append([]byte{3, 3, 0, 0, 0, 0, 0, 0}, quoted...), 2)
}

// refuseName answers a DNS question with "no such name", or returns nil if p holds none.
// Any other error would make musl wait out its timeout, and package managers retry.
func (r *Recorder) refuseName(p packet) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(p.payload[8:])
	if err != nil || header.Response {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	answer := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError},
		Questions: []dnsmessage.Question{question},
	}
	message, err := answer.Pack()
	if err != nil {
		return nil
	}
	if name := printable(question.Name.String()); !r.local(name) {
		r.note(Attempt{Protocol: "dns", Name: name})
	}
	datagram := be.AppendUint16(be.AppendUint16(nil, dnsPort), be.Uint16(p.payload))
	datagram = append(be.AppendUint16(datagram, uint16(8+len(message))), 0, 0)
	return p.reply(udp, append(datagram, message...), 6)
}

// printable spells a name in lower case, and any byte that no host name has as zone files do, \DDD.
func printable(name string) string {
	if name != "." {
		name = strings.TrimSuffix(name, ".")
	}
	var b strings.Builder
	for _, c := range []byte(name) {
		switch {
		case 'A' <= c && c <= 'Z':
			b.WriteByte(c + 'a' - 'A')
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-', c == '_', c == '.':
			b.WriteByte(c)
		default:
			fmt.Fprintf(&b, `\%03d`, c)
		}
	}
	return b.String()
}

// reversesLocal reports whether name asks for the name of one of the sandbox's own addresses, as servers do when they start.
func reversesLocal(name string) bool {
	labels := strings.Split(name, ".")
	var text strings.Builder
	switch {
	case len(labels) == 6 && strings.HasSuffix(name, ".in-addr.arpa"):
		fmt.Fprintf(&text, "%s.%s.%s.%s", labels[3], labels[2], labels[1], labels[0])
	case len(labels) == 34 && strings.HasSuffix(name, ".ip6.arpa"):
		for i := 31; i >= 0; i-- {
			if text.WriteString(labels[i]); i%4 == 0 && i > 0 {
				text.WriteByte(':')
			}
		}
	}
	address, err := netip.ParseAddr(text.String())
	address = address.Unmap()
	return err == nil && (address.IsLoopback() || address.IsUnspecified() || address.Is6() && address.IsLinkLocalUnicast() || address.String() == LocalIPv4 || address.String() == LocalIPv6)
}
