package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/douki/douki/internal/pins"
)

func buildCommand(work string) error {
	_, err := output(".", "go", "build", "-trimpath", "-ldflags=-w", "-o", filepath.Join(work, "douki"), "./cmd/douki")
	return err
}

func packJS(work string) error {
	if _, err := output("client/js", "npm", "run", "build"); err != nil {
		return err
	}
	_, err := output("client/js", "npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", work)
	return err
}

// packCSharp zips the kit's sources with the licence, ready to unpack into a Unity or Godot project.
func packCSharp(work string) error {
	const kit = "client/csharp/Douki"
	sources, err := filepath.Glob(kit + "/*.cs")
	if err != nil || len(sources) == 0 {
		return errors.New(kit + " has no C# files")
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, path := range append(sources, "LICENSE") {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		entry, err := archive.Create("Douki/" + filepath.Base(path))
		if err != nil {
			return err
		}
		if _, err := entry.Write(text); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), os.WriteFile(filepath.Join(work, "douki-csharp.zip"), packed.Bytes(), 0o644))
}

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
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) })
		if len(entries) == 0 {
			return fmt.Errorf("%s has no licence file, so it cannot be shipped", title)
		}
		for _, entry := range entries {
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return err
			}
			fmt.Fprintf(&all, "======== %s: %s\n\n%s\n", title, entry.Name(), text)
		}
	}
	return os.WriteFile(filepath.Join(work, "THIRD_PARTY_LICENSES"), all.Bytes(), 0o644)
}
