package localserver

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestLinkPluginsReplacesOnlyItsOwnLinks(t *testing.T) {
	o := Options{Data: t.TempDir(), Plugins: []string{"/old/douki.so", "/old/example.so"}}
	modules := filepath.Join(o.Data, "modules")
	must(t, o.linkPlugins(), os.WriteFile(filepath.Join(modules, "rules.lua"), nil, 0o644))
	o.Plugins = []string{"/new/douki.so"}
	must(t, o.linkPlugins(), o.linkPlugins())

	link := filepath.Join(modules, "douki.so")
	files, globErr := filepath.Glob(filepath.Join(modules, "*"))
	target, linkErr := os.Readlink(link)
	must(t, globErr, linkErr)
	if !slices.Equal(files, []string{link, filepath.Join(modules, "rules.lua")}) || target != o.Plugins[0] {
		t.Errorf("the folder holds %q, and the link leads to %s", files, target)
	}
}
