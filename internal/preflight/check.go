package preflight

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/douki/douki/internal/config/operator"
)

// A size is a number of Nakama's whose default is too small.
type size struct {
	name           string
	least, advised int
	// crowdsOnly is for one that no desk's worth of players can overflow.
	crowdsOnly bool
	harm       string
}

var sizes = []size{
	{"shutdown_grace_sec", 5, 10, false, "with less, a deploy stops matches before they are saved"},
	{"match.input_queue_size", 2048, 8192, false, "a full queue loses inputs, and nobody is told"},
	{"match.call_queue_size", 2048, 2048, false, "a full queue destroys the match"},
	{"match.join_attempt_queue_size", 1024, 2048, true, "a full queue refuses joins"},
	{"socket.outgoing_queue_size", 1024, 1024, true, "a full queue closes the socket"},
	{"tracker.event_queue_size", 65536, 65536, true, "a full queue loses the joins and leaves of the whole node"},
}

// publishedKeys are Nakama's defaults, which anyone can look up.
var publishedKeys = []struct{ name, value string }{
	{"socket.server_key", "defaultkey"},
	{"session.encryption_key", "defaultencryptionkey"},
	{"session.refresh_encryption_key", "defaultrefreshencryptionkey"},
	{"runtime.http_key", "defaulthttpkey"},
	{"console.password", "password"},
	{"console.signing_key", "defaultsigningkey"},
}

// Check returns Faults if the node must not start.
func Check(nakama Nakama, douki *operator.Settings) error {
	var f Faults
	for _, s := range sizes {
		if nakama.Int(s.name) < s.least && (!s.crowdsOnly || !douki.Development) {
			f.add(s.name, strconv.Itoa(s.advised), s.harm)
		}
	}
	if douki.Matchmaker && nakama["matchmaker.rev_precision"] != "true" {
		f.add("matchmaker.rev_precision", "true", "otherwise one ticket's query can spoil another player's match")
	}
	switch {
	case !douki.Development:
		f.checkProduction(nakama)
	case !douki.Isolated:
		f.checkPrivate(nakama, douki)
	}
	if len(f) == 0 {
		return nil
	}
	return f
}

func (f *Faults) checkProduction(nakama Nakama) {
	for _, key := range publishedKeys {
		if nakama[key.name] == key.value {
			f.add(key.name, "", "it is Nakama's published default, so give it a secret of your own")
		}
	}
	if strings.EqualFold(nakama["logger.level"], "debug") {
		f.add("logger.level", "INFO", "DEBUG logs every message, with seeds and the keys of UDP")
	}
	if nakama["session.single_socket"] == "true" {
		f.add("session.single_socket", "false", "a match has a socket of its own, which any other would close")
	}
}

// checkPrivate keeps a development server, whose keys everyone knows, to this machine.
func (f *Faults) checkPrivate(nakama Nakama, douki *operator.Settings) {
	const why = "a development server listens to this machine alone"
	for _, name := range []string{"socket.address", "console.address"} {
		if !isLoopback(nakama[name]) {
			f.add(name, "127.0.0.1", why)
		}
	}
	if nakama.Int("metrics.prometheus_port") != 0 {
		f.add("metrics.prometheus_port", "0", why+", and Nakama serves metrics to all")
	}
	for _, path := range [][2]string{{"DOUKI_UDP_LISTEN", douki.UDPListen}, {"DOUKI_WEBTRANSPORT_LISTEN", douki.WebTransport.Listen}} {
		if host, port, err := net.SplitHostPort(path[1]); err == nil && !isLoopback(host) {
			f.add("runtime.env", fmt.Sprintf("%s=127.0.0.1:%s", path[0], port), why)
		}
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}
