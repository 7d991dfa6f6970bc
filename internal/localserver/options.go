package localserver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Options describe a server. By default it is on a free port, and in a temporary folder.
type Options struct {
	// Port is the API port. The others lie from Port-2 to Port+7.
	Port int
	// Host is the address of the API, UDP and WebTransport, if not loopback.
	Host string
	// Data is the data folder. It is made if missing, and kept.
	Data string
	// DatabaseURL names a database to use instead of a private one.
	DatabaseURL string
	// Name is the node's, which ends every match id. The default is made from the port.
	Name string
	// Nakama is the server's binary, and Config its local.yml.
	Nakama, Config string
	// PostgresArchive is what PackPostgres made. Without it, the system's PostgreSQL runs.
	PostgresArchive string
	// Plugins are the .so files to load.
	Plugins []string
	// Env overrides entries of local.yml's runtime.env.
	Env map[string]string
	// Flags are Nakama's own, and override everything else.
	Flags []string
	// Metrics opens the Prometheus port, which Nakama binds on every interface.
	Metrics bool
	// Output gets Nakama's log, and Progress that of building and starting. Either may be nil.
	Output, Progress io.Writer
}

// Prepare fills in the defaults, and finds a busy port or a bad folder. Start calls it too, so call it only before something slow.
func (o *Options) Prepare() (err error) {
	if o.Port == 0 {
		o.Port = FreePort()
	}
	o.Host = cmp.Or(o.Host, loopback)
	o.Name = cmp.Or(o.Name, "douki-"+strconv.Itoa(o.Port))
	o.Progress = cmp.Or(o.Progress, io.Discard)
	if err := o.checkPorts(o.DatabaseURL == ""); err != nil || o.Data == "" {
		return err
	}
	if o.Data, err = filepath.Abs(o.Data); err == nil {
		err = os.MkdirAll(o.Data, 0o755)
	}
	if err != nil {
		return fmt.Errorf("the data folder cannot be made (%w); choose another data folder", err)
	}
	return nil
}

func (o *Options) checkPorts(private bool) error {
	const lastPort = 65535
	if o.Port+lowestOffset < 1 || o.Port+highestOffset > lastPort {
		return fmt.Errorf("PORT: %d leaves no room for its neighbours; use one from %d to %d", o.Port, 1-lowestOffset, lastPort-highestOffset)
	}
	offsets := []int{0, grpcOffset, consoleOffset, consoleGRPCOffset}
	if private {
		offsets = append(offsets, postgresOffset)
	}
	for _, offset := range offsets {
		if err := checkFree("tcp", o.Port+offset); err != nil {
			return err
		}
	}
	return cmp.Or(checkFree("udp", o.Port+udpOffset), checkFree("udp", o.Port+webTransportOffset))
}

// linkPlugins makes the modules folder's links those of Plugins. Lua and JavaScript files there stay.
func (o *Options) linkPlugins() error {
	dir := filepath.Join(o.Data, "modules")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	wanted := make(map[string]string)
	for _, plugin := range o.Plugins {
		path, err := filepath.Abs(plugin)
		if err != nil {
			return err
		}
		wanted[filepath.Base(path)] = path
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		link := filepath.Join(dir, entry.Name())
		if path, notLink := os.Readlink(link); notLink == nil && filepath.Ext(link) == ".so" && path != wanted[entry.Name()] {
			err = errors.Join(err, os.Remove(link))
		}
	}
	for name, path := range wanted {
		if linkErr := os.Symlink(path, filepath.Join(dir, name)); !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	return err
}

// flags turn local.yml into this server.
func (o *Options) flags() []string {
	udp, webTransport := o.hostPort(udpOffset), o.hostPort(webTransportOffset)
	flags := []string{
		"--config", o.Config,
		"--name", o.Name,
		"--data_dir", o.Data,
		"--socket.address", o.Host,
		"--socket.port", strconv.Itoa(o.Port),
		"--console.address", loopback,
		"--console.port", strconv.Itoa(o.Port + consoleOffset),
		"--runtime.env", "DOUKI_UDP_LISTEN=" + udp,
		"--runtime.env", "DOUKI_UDP_PUBLIC=" + udp,
		"--runtime.env", "DOUKI_WEBTRANSPORT_LISTEN=" + webTransport,
		"--runtime.env", "DOUKI_WEBTRANSPORT_PUBLIC=" + webTransport,
		"--runtime.env", "DOUKI_PUBLIC_URL=http://" + o.hostPort(0),
	}
	if o.Metrics {
		flags = append(flags, "--metrics.prometheus_port", strconv.Itoa(o.Port+metricsOffset))
	}
	if o.Metrics || o.Host != loopback {
		flags = append(flags, "--runtime.env", "DOUKI_DEVELOPMENT=isolated")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Env)) {
		flags = append(flags, "--runtime.env", name+"="+o.Env[name])
	}
	return append(flags, o.Flags...)
}

func (o *Options) hostPort(offset int) string {
	return net.JoinHostPort(o.Host, strconv.Itoa(o.Port+offset))
}
