package pins

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeModule(t *testing.T, body string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/m\n"+body), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCheck(t *testing.T) {
	server := writeModule(t, "require a.dev/a v1.0.0\nrequire b.dev/b v1.0.0")
	for name, c := range map[string]struct{ plugin, want string }{
		"equal":      {plugin: "require a.dev/a v1.0.0"},
		"not shared": {plugin: "require c.dev/c v1.2.0\nreplace b.dev/b => ../b"},
		"held back":  {plugin: "require a.dev/a v1.1.0\nreplace a.dev/a => a.dev/a v1.0.0"},
		"two differ": {
			"require b.dev/b v0.9.0\nrequire a.dev/a v1.1.0",
			"a.dev/a is v1.1.0 in the plugin but v1.0.0 in the server\n  b.dev/b is v0.9.0 in the plugin but v1.0.0 in the server",
		},
		"forked":    {"require a.dev/a v1.0.0\nreplace a.dev/a => ../fork", "a.dev/a is replaced by ../fork in the plugin"},
		"malformed": {"require", "go.mod:2"},
	} {
		t.Run(name, func(t *testing.T) {
			err := Check(t.Context(), writeModule(t, c.plugin), server)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestDoukiMatchesItsServer(t *testing.T) {
	if err := Check(t.Context(), "../../..", "../../../tools/nakama"); err != nil {
		t.Error(err)
	}
}
