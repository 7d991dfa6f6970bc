package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/douki/douki/internal/dev/pins"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents|unlicense)`)

// writeLicences gathers the licence of every module that is linked into one of the three binaries.
func writeLicences(work string) error {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
	ours, oursErr := output(".", "go", "list", "-deps", "-f", format, ".", "./cmd/douki")
	servers, serversErr := output("tools/nakama", "go", "list", "-deps", "-f", format, pins.Nakama)
	goRoot, goRootErr := output(".", "go", "env", "GOROOT")
	if err := errors.Join(oursErr, serversErr, goRootErr); err != nil {
		return err
	}
	modules := strings.Split(ours+"\n"+servers+"\nGo\t"+goRoot, "\n")
	slices.Sort(modules)

	var all bytes.Buffer
	for _, module := range slices.Compact(modules) {
		title, dir, _ := strings.Cut(module, "\t")
		names, err := licenceFiles(dir)
		if err != nil {
			return fmt.Errorf("%s cannot be shipped: %w", title, err)
		}
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			fmt.Fprintf(&all, "======== %s: %s\n\n%s\n", title, name, text)
		}
	}
	bundled, err := os.ReadFile("internal/playground/site/licenses.txt")
	if err != nil {
		return err
	}
	fmt.Fprintf(&all, "======== The JavaScript of the playground, in douki.so\n\n%s", bundled)
	return os.WriteFile(filepath.Join(work, "THIRD_PARTY_LICENSES"), all.Bytes(), 0o644)
}

// licenceFiles names the files that give a module's terms. A module with none may state them in its README.
func licenceFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	if err != nil || len(names) > 0 {
		return names, err
	}
	readme, err := os.ReadFile(filepath.Join(dir, "README.md"))
	if err != nil || !bytes.Contains(readme, []byte("licensed under")) {
		return nil, errors.New("it states no licence")
	}
	return []string{"README.md"}, nil
}
