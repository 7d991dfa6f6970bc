// Package release names the files of `make dist`, and packs and unpacks its archives.
package release

import (
	"fmt"
	"os"
	"path/filepath"
)

// The files that the command line uses. A star stands for the version.
const (
	Nakama     = "nakama"
	Plugin     = "douki.so"
	Config     = "local.yml"
	Postgres   = "postgres.tar.gz"
	GoModule   = "douki-go.tar.gz"
	NPMPackage = "douki-[0-9]*.tgz"
	NuGet      = "Douki*.nupkg"
	Unity      = "douki-unity.tgz"
)

// A Folder holds a release.
type Folder string

// Find gives the folder that DOUKI_RELEASE names, or else the one that holds this program.
func Find() (Folder, error) {
	if named := os.Getenv("DOUKI_RELEASE"); named != "" {
		dir, err := filepath.Abs(named)
		return Folder(dir), err
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return Folder(filepath.Dir(self)), err
}

// Files gives the paths of the files with a name, and fails if there is none.
func (f Folder) Files(name string) (paths []string, err error) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if matches, _ := filepath.Match(name, entry.Name()); matches {
			paths = append(paths, filepath.Join(string(f), entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no %s; run the douki that is in the folder of a release, link to it, or set DOUKI_RELEASE to that folder", f, name)
	}
	return paths, nil
}

// File gives the path of one file.
func (f Folder) File(name string) (string, error) {
	paths, err := f.Files(name)
	if err != nil {
		return "", err
	}
	return paths[len(paths)-1], nil
}
