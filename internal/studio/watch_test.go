package studio

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

func save(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestEveryWayOfSavingIsSeen(t *testing.T) {
	shared := filepath.Join(t.TempDir(), "shared.ts")
	t.Chdir(t.TempDir())
	must(t, save("rules.ts", "1"), save(shared, "1"), os.Symlink(shared, "shared.ts"))
	edits, err := watch(t.Context(), []string{".ts"})
	must(t, err)
	for _, way := range []struct {
		name string
		edit func() error
	}{
		{"in place", func() error { return save("rules.ts", "2") }},
		{"by rename", func() error { return errors.Join(save("rules.ts.tmp", "3"), os.Rename("rules.ts.tmp", "rules.ts")) }},
		{"by rename again", func() error { return errors.Join(save(".new", "4"), os.Rename(".new", "rules.ts")) }},
		{"in a new folder", func() error { return save("maps/deep/Cave.TMX", "1") }},
		{"in that folder again", func() error { return save("maps/deep/Cave.TMX", "2") }},
		{"by moving the folder", func() error { return os.Rename("maps/deep", "maps/deeper") }},
		{"in the moved folder", func() error { return save("maps/deeper/Cave.TMX", "3") }},
		{"behind a link", func() error { return save(shared, "2") }},
		{"by removing", func() error { return os.Remove("rules.ts") }},
	} {
		must(t, way.edit())
		select {
		case <-edits:
		case <-time.After(time.Minute):
			t.Fatal("no edit was seen", way.name)
		}
	}
}

func TestWhatIsNoPartOfTheRulesIsNoEdit(t *testing.T) {
	t.Chdir(t.TempDir())
	events, err := fsnotify.NewWatcher()
	must(t, err, save("rules.ts", "1"))
	defer events.Close()
	before, err := scan(events, []string{".ts"})
	must(t, err, save("rules.ts", "1"))
	for _, path := range []string{".rules.ts.swp", "rules.ts~", ".#rules.ts", "rules.test.ts", "generated/game.ts", "client/main.ts", "node_modules/a/b.ts", ".douki/c.ts"} {
		must(t, save(path, "2"))
		if after, _ := scan(events, []string{".ts"}); after != before {
			t.Fatal(path, "counts as an edit")
		}
	}
}
