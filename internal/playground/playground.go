// Package playground serves the page on which a newcomer tries Douki. Its source is in client/js/playground;
// the built files are committed under site, so that building the plugin needs no Node.
package playground

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/douki/douki/internal/page"
)

// `make generate` builds site from client/js/playground.
//
//go:embed site
var site embed.FS

const (
	root = "/douki/playground"

	// Route is the pattern for Nakama's router: the page's folder, with or without its slash, and all in it.
	Route = root + "{file:(?:/.*)?}"
)

// Handler answers the requests that match Route. webTransport is the host and port of that path, or "".
func Handler(webTransport string) func(http.ResponseWriter, *http.Request) {
	if strings.HasPrefix(webTransport, "[") { // A policy cannot name an IPv6 address.
		webTransport = "*" + webTransport[strings.LastIndex(webTransport, ":"):]
	}
	if webTransport != "" {
		webTransport = "https://" + webTransport
	}
	files, _ := fs.Sub(site, "site") // It fails only for a malformed name.
	return page.Handler(root, files, "heartbeat", webTransport)
}
