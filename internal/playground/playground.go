// Package playground serves the page on which a newcomer tries Douki. Its source is in client/js/playground;
// the built files are committed under site, so that building the plugin needs no Node.
package playground

import (
	"cmp"
	"embed"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// `make generate` builds site from client/js/playground.
//
//go:embed site
var site embed.FS

const (
	root = "/douki/playground"

	// Route is the pattern for Nakama's router: the page's folder, with or without its slash, and all in it.
	Route = root + "{file:(?:/.*)?}"

	// policy lets the page load its own files and talk to its own server. Trusted types make the browser
	// refuse any string as markup; the one policy allowed names the page's worker.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types heartbeat; connect-src 'self'"
)

// contentTypes does not depend on the machine's own table, as package mime would.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".txt":  "text/plain; charset=utf-8",
}

// Handler answers the requests that match Route. webTransport is the host and port of that path, or "".
func Handler(webTransport string) func(http.ResponseWriter, *http.Request) {
	allowed := policy
	if strings.HasPrefix(webTransport, "[") { // A policy cannot name an IPv6 address.
		webTransport = "*" + webTransport[strings.LastIndex(webTransport, ":"):]
	}
	if webTransport != "" {
		allowed += " https://" + webTransport
	}
	return func(w http.ResponseWriter, r *http.Request) { serve(w, r, allowed) }
}

func serve(w http.ResponseWriter, r *http.Request, allowed string) {
	name, inFolder := strings.CutPrefix(r.URL.Path, root+"/")
	if !inFolder {
		folder := url.URL{Path: root + "/", RawQuery: r.URL.RawQuery}
		http.Redirect(w, r, folder.String(), http.StatusFound)
		return
	}
	name = cmp.Or(name, "index.html")
	content, err := site.ReadFile("site/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", allowed)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(content) // It fails only when the browser has gone.
}
