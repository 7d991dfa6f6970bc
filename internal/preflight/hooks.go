package preflight

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
)

var (
	ticketHook  = regexp.MustCompile(`(?i)["'\x60\[](party)?MatchmakerAdd["'\x60\]]|register_?matchmaker_?(override|processor)`)
	matchedHook = regexp.MustCompile(`(?i)register_?matchmaker_?matched`)
)

// MatchmakerHook names a studio's hook on Nakama's matchmaker, or gives "". Nakama lists no hooks, so this reads the scripts in its
// modules folder, and the initializer that all Go plugins share. Call it once those have loaded.
// If Douki has the hook for matched users, no other is called.
func MatchmakerHook(modules string, initializer any, doukiMatches bool) (where string) {
	if hooks := reflect.Indirect(reflect.ValueOf(initializer)); hooks.Kind() == reflect.Struct {
		if before := hooks.FieldByName("beforeRt"); before.Kind() == reflect.Map {
			for _, id := range before.MapKeys() {
				if strings.HasSuffix(id.String(), "matchmakeradd") {
					return "a Go plugin"
				}
			}
		}
		for name, counts := range map[string]bool{"matchmakerOverride": true, "matchmakerProcessor": true, "matchmakerMatched": !doukiMatches} {
			if hook := hooks.FieldByName(name); counts && hook.Kind() == reflect.Func && !hook.IsNil() {
				return "a Go plugin"
			}
		}
	}
	_ = fs.WalkDir(os.DirFS(modules), ".", func(path string, _ fs.DirEntry, _ error) error { // What cannot be read, Nakama has not loaded.
		if kind := strings.ToLower(filepath.Ext(path)); filepath.Base(path) == "node_modules" {
			return fs.SkipDir
		} else if kind != ".lua" && kind != ".js" {
			return nil
		}
		if source, _ := os.ReadFile(filepath.Join(modules, path)); ticketHook.Match(source) || !doukiMatches && matchedHook.Match(source) {
			where = path
			return fs.SkipAll
		}
		return nil
	})
	return where
}
