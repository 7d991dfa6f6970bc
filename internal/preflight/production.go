package preflight

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"text/template"
)

//go:embed production.yml.tmpl
var production string

var hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// Production gives a config with fresh secrets, for a node that players reach at host.
func Production(host string) ([]byte, error) {
	bare := strings.ToLower(strings.Trim(host, "[] \t\r\n"))
	if address, err := netip.ParseAddr(bare); address.IsUnspecified() || address.Zone() != "" || err != nil && !hostName.MatchString(bare) {
		return nil, fmt.Errorf("%.80q is not a host; give the name or address at which players reach this node, such as play.example.com, with no scheme or port", host)
	}
	var config bytes.Buffer
	err := template.Must(template.New("").Funcs(template.FuncMap{
		// Nakama wants exactly 32 bytes for one of them. The first is a letter, so that YAML never reads a number.
		"secret": func() string { return ("K" + rand.Text() + rand.Text())[:32] },
		"public": func(port string) string { return net.JoinHostPort(bare, port) },
	}).Parse(production)).Execute(&config, nil)
	return config.Bytes(), err
}
