// Package page serves a folder of built files, under a policy that lets the page load only those and talk only to its own server.
package page

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Trusted types make the browser refuse any string as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; "

// contentTypes does not depend on the machine's own table, as package mime would.
var contentTypes = map[string]string{
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".txt":  "text/plain; charset=utf-8",
}

// Handler serves the files under root. The page may make one trusted type's policy, and connect to one more origin, which may be "".
func Handler(root string, files fs.FS, trustedType, origin string) func(http.ResponseWriter, *http.Request) {
	allowed := strings.TrimSpace(policy + "trusted-types " + trustedType + "; connect-src 'self' " + origin)
	return func(w http.ResponseWriter, r *http.Request) {
		name, inFolder := strings.CutPrefix(r.URL.Path, root+"/")
		if !inFolder {
			folder := url.URL{Path: root + "/", RawQuery: r.URL.RawQuery}
			http.Redirect(w, r, folder.String(), http.StatusFound)
			return
		}
		name = cmp.Or(name, "index.html")
		content, err := fs.ReadFile(files, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
		w.Header().Set("Content-Security-Policy", allowed)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = w.Write(content) // It fails only when the browser has gone.
	}
}
