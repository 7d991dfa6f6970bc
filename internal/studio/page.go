package studio

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/douki/douki/internal/child"
)

// pageOffset is the page's port, counted from the API's.
const pageOffset = 6

// A page is Vite, serving the game's client. It is nil for a game that has none.
type page struct {
	process *child.Process
	address string
}

func (s *session) startPage(ctx context.Context) (*page, error) {
	vite := filepath.Join("node_modules", "vite", "bin", "vite.js")
	if !exists(vite) || !exists("vite.config.*") {
		return nil, nil
	}
	free, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(s.Port+pageOffset))
	if err != nil {
		if free, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, err
		}
	}
	p := &page{address: free.Addr().String()}
	_ = free.Close()
	host, port, _ := net.SplitHostPort(p.address)
	cmd := exec.Command("node", vite, "--host", host, "--port", port, "--strictPort", "--logLevel", "warn")
	cmd.Env = append(os.Environ(), "VITE_SERVER="+s.Node.URL)
	if p.process, err = child.Start("Vite", cmd, &lines{each: s.echo}, syscall.SIGKILL); err != nil {
		return nil, err
	}
	err = p.process.Await(ctx, func(context.Context) bool {
		conn, err := net.Dial("tcp", p.address)
		return err == nil && conn.Close() == nil
	})
	if err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *page) invitation() string {
	if p == nil {
		return ""
	}
	return "play at http://" + p.address + " with the "
}

func (p *page) stop() {
	if p != nil {
		p.process.StopAll(syscall.SIGTERM)
	}
}
