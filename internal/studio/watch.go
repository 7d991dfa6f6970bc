package studio

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle is how long the files must be left alone, since one save is often several writes and renames.
const settle = 50 * time.Millisecond

var (
	declarations = []string{".proto", ".yml", ".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj", ".json", ".xml"}
	outputs      = []string{"node_modules", "bin", "obj"}
	// These are at the top of a game's folder, and are no part of its rules.
	unwatched = []string{"generated", "third_party", "client", "Bot", "unity", "Tests", "dist", "package-lock.json", "compose.yml", "production.yml"}
)

// watch reports each change in what the rules are made of, until ctx is done. It compares contents, and takes an event
// only as the sign to look, so it does not matter how an editor saves.
func watch(ctx context.Context, sources []string) (<-chan struct{}, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("edits cannot be followed: %w", err)
	}
	extensions := slices.Concat(sources, declarations)
	last, err := scan(events, extensions)
	if err != nil {
		_ = events.Close()
		return nil, fmt.Errorf("edits cannot be followed: %w", err)
	}
	edits := make(chan struct{}, 1)
	go func() {
		defer events.Close()
		var settled <-chan time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-events.Events:
				// A file that never rests, such as a log, must not put off the look.
				if settled == nil || slices.Contains(extensions, strings.ToLower(filepath.Ext(event.Name))) {
					settled = time.After(settle)
				}
			case <-events.Errors: // Events were lost.
				settled = time.After(settle)
			case <-settled:
				settled = nil
				if now, _ := scan(events, extensions); now != last {
					last = now
					select {
					case edits <- struct{}{}:
					default:
					}
				}
			}
		}
	}()
	return edits, nil
}

// scan watches every folder of the game, and hashes its files. It passes over what it cannot read.
func scan(events *fsnotify.Watcher, extensions []string) (fingerprint string, err error) {
	sum := sha256.New()
	var visit fs.WalkDirFunc
	visit = func(path string, entry fs.DirEntry, unreadable error) error {
		name := filepath.Base(path)
		switch {
		case unreadable != nil:
		case path != "." && (strings.HasPrefix(name, ".") || slices.Contains(outputs, name) || slices.Contains(unwatched, path)):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
			if watchErr := events.Add(path); path == "." {
				err = watchErr
			}
		case path == "maps": // A link, to where the artists keep them.
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				return fs.WalkDir(os.DirFS("."), path, visit)
			}
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && !strings.Contains(name, ".test.") && !strings.HasSuffix(name, "_test.go"):
			if target, err := filepath.EvalSymlinks(path); err == nil && entry.Type()&fs.ModeSymlink != 0 {
				_ = events.Add(filepath.Dir(target))
			}
			text, _ := os.ReadFile(path)
			_, _ = fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(text))
		}
		return nil
	}
	_ = fs.WalkDir(os.DirFS("."), ".", visit)
	return string(sum.Sum(nil)), err
}
