package port

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// headers describe a batch to recvmmsg(2) or sendmmsg(2).
type headers struct {
	messages [Batch]struct {
		unix.Msghdr
		size uint32
	}
	slots [Batch]struct {
		data    unix.Iovec
		address [unix.SizeofSockaddrInet6]byte
	}
	stamps [Batch]stamp
}

// stamp is the control message of SO_TIMESTAMPNS.
type stamp struct {
	unix.Cmsghdr
	at unix.Timespec
}

// Where the fields of a sockaddr_in and a sockaddr_in6 begin.
const portAt, ipv4At, ipv6At, scopeAt = 2, 4, 8, 24

// call is raw because it never waits. Told of it, the scheduler would wake another thread to take over meanwhile.
func (h *headers) call(number uintptr, socket, count int) (moved int) {
	n, _, failure := unix.RawSyscall6(number, uintptr(socket), uintptr(unsafe.Pointer(&h.messages)), uintptr(count), unix.MSG_DONTWAIT, 0, 0)
	if failure != 0 {
		return 0
	}
	return int(n)
}

// point makes data the bytes of a message.
func (h *headers) point(i int, data []byte) {
	m, slot := &h.messages[i], &h.slots[i]
	slot.data.Base = unsafe.SliceData(data)
	slot.data.SetLen(len(data))
	m.Iov, m.Iovlen, m.Name, m.Namelen = &slot.data, 1, &slot.address[0], unix.SizeofSockaddrInet6
}

func (h *headers) address(i int, to netip.AddrPort) {
	raw, ip := &h.slots[i].address, to.Addr()
	clear(raw[:])
	binary.BigEndian.PutUint16(raw[portAt:], to.Port())
	if ip.Is4() {
		binary.NativeEndian.PutUint16(raw[:], unix.AF_INET)
		*(*[4]byte)(raw[ipv4At:]) = ip.As4()
		return
	}
	binary.NativeEndian.PutUint16(raw[:], unix.AF_INET6)
	*(*[16]byte)(raw[ipv6At:]) = ip.As16()
	if zone := ip.Zone(); zone != "" {
		scope, _ := strconv.Atoi(zone) // As received wrote it.
		binary.NativeEndian.PutUint32(raw[scopeAt:], uint32(scope))
	}
}

func (h *headers) expectStamp(i int) {
	h.messages[i].Control = (*byte)(unsafe.Pointer(&h.stamps[i]))
	h.messages[i].SetControllen(int(unsafe.Sizeof(stamp{})))
}

// age reads a message's stamp, which is by the wall clock, and makes room for the next.
func (h *headers) age(i int, nowUnixNano int64) (age time.Duration) {
	if h.messages[i].Controllen > 0 {
		age = max(0, time.Duration(nowUnixNano-h.stamps[i].at.Nano()))
	}
	h.expectStamp(i)
	return age
}

func (h *headers) received(i int) (size int, from netip.AddrPort) {
	raw := &h.slots[i].address
	ip := netip.AddrFrom4([4]byte(raw[ipv4At:]))
	if binary.NativeEndian.Uint16(raw[:]) == unix.AF_INET6 {
		ip = netip.AddrFrom16([16]byte(raw[ipv6At:]))
		if scope := binary.NativeEndian.Uint32(raw[scopeAt:]); scope != 0 {
			ip = ip.WithZone(strconv.Itoa(int(scope)))
		}
	}
	return int(h.messages[i].size), netip.AddrPortFrom(ip, binary.BigEndian.Uint16(raw[portAt:]))
}
