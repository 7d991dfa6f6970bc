// Package tiled reads maps that the Tiled editor has saved: their walls, size, spawn points and objects.
// What it cannot place rightly, it refuses, with the file and the place in it.
package tiled

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/douki/douki/sync/world"
)

// Maps are by name: that of the file, in lower case and without its extension.
type Maps map[string]*world.Map

// Find gives nil for no name, and an error that lists the maps for an unknown one.
func (m Maps) Find(name string) (*world.Map, error) {
	switch {
	case name == "" || m[name] != nil:
		return m[name], nil
	case len(m) == 0:
		return nil, fmt.Errorf("%.70q is not a map; this server has none, so set DOUKI_MAPS", name)
	}
	return nil, fmt.Errorf("%.70q is not a map; use one of %.300s", name, strings.Join(slices.Sorted(maps.Keys(m)), ", "))
}

// Bounds gives the size of each map that has one.
func (m Maps) Bounds() map[string][4]int32 {
	sizes := map[string][4]int32{}
	for name, found := range m {
		if found.Bounds != [4]int32{} {
			sizes[name] = found.Bounds
		}
	}
	return sizes
}

// Load reads every map in a folder, and passes over its other files.
func Load(folder string) (Maps, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return LoadFrom(paths, os.ReadFile)
}

// LoadFrom is Load for a folder's files, wherever they are kept.
func LoadFrom(paths []string, readFile func(path string) ([]byte, error)) (Maps, error) {
	found, files := Maps{}, map[string]string{}
	for _, path := range paths {
		base := filepath.Base(path)
		file := strings.ToLower(base)
		extension := filepath.Ext(file)
		// A name that begins with a dot is a copy's metadata, as macOS leaves beside each file.
		if !slices.Contains([]string{".tmx", ".tmj", ".json"}, extension) || file[0] == '.' {
			continue
		}
		m, _, err := read(path, readFile)
		if extension == ".json" && errors.Is(err, errNotAMap) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", base, err)
		}
		name := strings.TrimSpace(strings.TrimSuffix(file, extension))
		if other := found[name]; other != nil && !reflect.DeepEqual(other.Walls.Walls(), m.Walls.Walls()) {
			return nil, fmt.Errorf("%s and %s have one name and different walls; remove one", files[name], base)
		}
		found[name], files[name] = m, base
	}
	return found, nil
}

// Report says how a map was understood.
type Report struct {
	Rule   string // What decided which things are solid.
	Layers []LayerReport
	Notes  []string // What was passed over, and why.
}

// LayerReport counts what is on a tile layer or an object layer.
type LayerReport struct {
	Name       string // After those of its groups, as in "house/roof".
	Tiles      bool
	All, Solid int // A tile layer that had no say is not read, and counts none.
}

// Read reads one map, with the tilesets and templates that it needs.
func Read(path string) (*world.Map, Report, error) {
	m, report, err := read(path, os.ReadFile)
	if err != nil {
		err = fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return m, report, err
}
