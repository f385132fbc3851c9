package denial

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

// Protocol numbers.
const (
	hopByHop, icmp4, igmp, tcp, udp    = 0, 1, 2, 6, 17
	routing, fragment, icmp6, destOpts = 43, 44, 58, 60
)

var be = binary.BigEndian

// packet is an IP packet that the sandbox sent.
type packet struct {
	raw      []byte
	from, to netip.Addr
	protocol byte
	payload  []byte
}

// parse reads the headers. It refuses a malformed packet, and every fragment but the first.
func parse(raw []byte) (p packet, ok bool) {
	p.raw = raw
	switch {
	case len(raw) >= 20 && raw[0]>>4 == 4:
		length := int(raw[0]&0xf) * 4
		if length < 20 || length > len(raw) || be.Uint16(raw[6:])&0x1fff != 0 {
			return p, false
		}
		p.from, p.to = netip.AddrFrom4([4]byte(raw[12:])), netip.AddrFrom4([4]byte(raw[16:]))
		p.protocol, p.payload = raw[9], raw[length:]
		return p, true
	case len(raw) >= 40 && raw[0]>>4 == 6:
		p.from, p.to = netip.AddrFrom16([16]byte(raw[8:])), netip.AddrFrom16([16]byte(raw[24:]))
		p.protocol, p.payload = raw[6], raw[40:]
		for p.protocol == hopByHop || p.protocol == routing || p.protocol == fragment || p.protocol == destOpts {
			if len(p.payload) < 8 {
				return p, false
			}
			length := 8 + 8*int(p.payload[1])
			if length > len(p.payload) || p.protocol == fragment && be.Uint16(p.payload[2:])>>3 != 0 {
				return p, false
			}
			p.protocol, p.payload = p.payload[0], p.payload[length:]
		}
		return p, true
	}
	return p, false
}

// reply wraps payload in a packet back to the sender, and fills in the checksum at its offset sumAt.
func (p packet) reply(protocol byte, payload []byte, sumAt int) []byte {
	addresses := slices.Concat(p.to.AsSlice(), p.from.AsSlice())
	var pseudoHeader []byte
	if protocol != icmp4 {
		pseudoHeader = be.AppendUint16(append(slices.Clip(addresses), 0, protocol), uint16(len(payload)))
	}
	sum := checksum(slices.Concat(pseudoHeader, payload))
	if sum == 0 && protocol == udp {
		sum = 0xffff
	}
	be.PutUint16(payload[sumAt:], sum)

	const hops = 64
	if p.to.Is6() {
		header := append(be.AppendUint16([]byte{6 << 4, 0, 0, 0}, uint16(len(payload))), protocol, hops)
		return slices.Concat(header, addresses, payload)
	}
	header := append(be.AppendUint16([]byte{4<<4 | 5, 0}, uint16(20+len(payload))), 0, 0, 0, 0, hops, protocol, 0, 0)
	header = append(header, addresses...)
	be.PutUint16(header[10:], checksum(header))
	return append(header, payload...)
}

// checksum is RFC 1071's.
func checksum(data []byte) uint16 {
	var sum uint32
	for ; len(data) >= 2; data = data[2:] {
		sum += uint32(be.Uint16(data))
	}
	if len(data) == 1 {
		sum += uint32(data[0]) << 8
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	return ^uint16(sum)
}
