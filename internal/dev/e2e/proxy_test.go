package e2e

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// proxyTo passes each request, upgrades included, to the address that route gives. With "" it answers 404.
func proxyTo(route func(*http.Request) string) http.Handler { return proxyBy(nil, route) }

func proxyBy(transport http.RoundTripper, route func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target, err := url.Parse(route(r))
		if err != nil || target.Host == "" {
			http.NotFound(w, r)
			return
		}
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = transport
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // Tests end with their sockets open.
		proxy.ServeHTTP(w, r)
	})
}

func isDoukiSocket(r *http.Request) bool { return r.URL.Query().Has("ticket") }

// startCuttingProxy is before the shared server. It cuts each of Douki's sockets once the client has sent some ten inputs on it.
func startCuttingProxy(t *testing.T) (address, port string) {
	server := sharedServer(t)
	pass := proxyTo(func(*http.Request) string { return server.URL() })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDoukiSocket(r) {
			w = cuttingWriter{w}
		}
		pass.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, strings.TrimPrefix(proxy.URL, "http://127.0.0.1:")
}

type cuttingWriter struct{ http.ResponseWriter }

func (w cuttingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	const passedBytes = 301
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	return cutConn{conn, io.LimitReader(conn, passedBytes)}, buffered, err
}

type cutConn struct {
	net.Conn
	limited io.Reader
}

func (c cutConn) Read(p []byte) (int, error) {
	n, err := c.limited.Read(p)
	if err != nil {
		_ = c.Close()
	}
	return n, err
}
