package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
)

func buildCommand(work string) error {
	_, err := output(".", "go", "build", "-trimpath", "-ldflags=-w", "-o", filepath.Join(work, "douki"), "./cmd/douki")
	return err
}

func packJS(work string) error {
	_, err := output(".", "make", "dist-js", "DIST="+work)
	return err
}

func packNuGet(work string) error {
	_, err := output(".", "make", "dist-nuget", "DIST="+work)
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
