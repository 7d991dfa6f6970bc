package bare

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/douki/douki/internal/port"
)

// Serve prints its address, and plays until the process ends. It uses Douki's own port, and so the same system calls.
func Serve(players, tickRate int) error {
	socket, err := port.Listen(&net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}, MaxDatagramBytes, port.BufferBytes)
	if err != nil {
		return err
	}
	defer socket.Close()
	fmt.Println(socket.Addr())
	ends, addresses := make([]*End, players), make([]netip.AddrPort, players)
	for i := range ends {
		ends[i] = NewEnd(i)
	}
	var turns []port.Datagram
	buffer := make([]byte, players*MaxDatagramBytes)
	for range time.Tick(time.Second / time.Duration(tickRate)) {
		for inputs := socket.Read(); len(inputs) > 0; inputs = socket.Read() {
			for _, input := range inputs {
				player := binary.BigEndian.Uint64(input.Data)
				if _, err := ends[player].open(input.Data, idBytes+numberBytes); err != nil {
					return err
				}
				addresses[player] = input.Addr
			}
		}
		turns = turns[:0]
		for i, to := range addresses {
			if to.IsValid() {
				turns = append(turns, port.Datagram{Data: ends[i].appendTurn(buffer[i*MaxDatagramBytes:][:0]), Addr: to})
			}
		}
		socket.Write(turns)
	}
	return nil
}
