// Package tiled reads the walls of maps that the Tiled editor has saved, as .tmx or .tmj.
package tiled

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/douki/douki/sync/walls"
)

// Maps are by name: that of the file, in lower case and without its extension.
type Maps map[string]*walls.Map

// Find gives nil for no name, and an error that lists the maps for an unknown one.
func (m Maps) Find(name string) (*walls.Map, error) {
	switch {
	case name == "" || m[name] != nil:
		return m[name], nil
	case len(m) == 0:
		return nil, fmt.Errorf("%.70q is not a map; this server has none, so set DOUKI_MAPS", name)
	}
	return nil, fmt.Errorf("%.70q is not a map; use one of %.300s", name, strings.Join(slices.Sorted(maps.Keys(m)), ", "))
}

// Load reads every map in a folder, and passes over its other files.
func Load(folder string) (Maps, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	found, files := Maps{}, map[string]string{}
	for _, entry := range entries {
		file := strings.ToLower(entry.Name())
		extension := filepath.Ext(file)
		// A name that begins with a dot is a copy's metadata, as macOS leaves beside each file.
		if extension != ".tmx" && extension != ".tmj" || file[0] == '.' {
			continue
		}
		m, err := loadFile(filepath.Join(folder, entry.Name()), extension)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		name := strings.TrimSpace(strings.TrimSuffix(file, extension))
		if other := found[name]; other != nil && !reflect.DeepEqual(other.Walls(), m.Walls()) {
			return nil, fmt.Errorf("%s and %s have one name and different walls; remove one", files[name], entry.Name())
		}
		found[name], files[name] = m, entry.Name()
	}
	return found, nil
}

func loadFile(path, extension string) (*walls.Map, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(data, extension)
}
