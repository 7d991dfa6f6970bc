package localserver

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
)

const loopback = "127.0.0.1"

// A server's ports, counted from its API port. Nakama fixes the two gRPC ports.
const (
	consoleGRPCOffset  = -2
	grpcOffset         = -1
	consoleOffset      = 1
	udpOffset          = 2
	postgresOffset     = 3
	metricsOffset      = 4
	webTransportOffset = 5

	lowestOffset  = consoleGRPCOffset
	highestOffset = 7
)

// FreePort picks among blocks of ten ports, below those that Linux gives to outgoing connections.
const (
	blockPorts     = highestOffset - lowestOffset + 1
	firstBlockPort = 30_000
	blocks         = 270
)

// reservations keeps each block's claim open, and so in force, until this program exits.
var reservations sync.Map

// FreePort returns a port that is free along with the others that a server on it would open.
// No other call returns it, in any process, while this one lives. It panics if there is none.
func FreePort() int {
	for _, block := range rand.Perm(blocks) {
		port := firstBlockPort + block*blockPorts - lowestOffset
		// An abstract socket is a machine-wide lock that leaves no file behind.
		claim, err := net.Listen("unix", "@douki-port-"+strconv.Itoa(port))
		if err != nil {
			continue
		}
		reservations.Store(port, claim)
		if blockIsFree(port) {
			return port
		}
	}
	panic(fmt.Sprintf("localserver: no free ports from %d to %d", firstBlockPort, firstBlockPort+blocks*blockPorts))
}

func blockIsFree(port int) bool {
	for offset := lowestOffset; offset <= highestOffset; offset++ {
		if checkFree("tcp", port+offset) != nil {
			return false
		}
	}
	return checkFree("udp", port+udpOffset) == nil && checkFree("udp", port+webTransportOffset) == nil
}

func checkFree(network string, port int) error {
	// A child forked meanwhile would hold the socket until it execs, and so keep the port busy.
	defer holdOffForks()()
	var socket io.Closer
	var err error
	if network == "udp" {
		socket, err = net.ListenPacket(network, address(port))
	} else {
		socket, err = net.Listen(network, address(port))
	}
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("port %d (%s) is already in use; stop the program that holds it, or choose another port", port, network)
	case err != nil:
		return fmt.Errorf("port %d cannot be opened (%w); choose another port", port, err)
	}
	return socket.Close()
}

func holdOffForks() (release func()) {
	// Go's first use of a process forks once without the lock, to try out the kernel. Have that done.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
