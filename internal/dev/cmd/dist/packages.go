package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/douki/douki/internal/localserver"
	"github.com/douki/douki/internal/release"
)

// buildCommands builds the command line for this machine, and for each system in SYSTEMS.
func buildCommands(work string) error {
	for _, system := range append([]string{""}, strings.Fields(os.Getenv("SYSTEMS"))...) {
		name, settings := "douki", []string{}
		if goos, goarch, _ := strings.Cut(system, "/"); system != "" {
			name, settings = "douki-"+goos+"-"+goarch, []string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0"}
			if goos == "windows" {
				name += ".exe"
			}
		}
		// Go skips the link when its output is current, so each stays for the next time.
		kept := filepath.Join(".build", "commands", name)
		if _, err := output(".", "env", append(settings, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", kept, "./cmd/douki")...); err != nil {
			return err
		}
		if _, err := install(kept, filepath.Join(work, name)); err != nil {
			return err
		}
	}
	return nil
}

// packGo packs the module's source without its tests and tools. A game builds its server from it.
func packGo(work string) error {
	format := "{{if and .Module .Module.Main}}{{$dir := .Dir}}"
	for _, kind := range []string{"GoFiles", "IgnoredGoFiles", "SFiles", "IgnoredOtherFiles", "EmbedFiles"} {
		format += "{{range ." + kind + "}}{{$dir}}/{{.}}\n{{end}}"
	}
	listed, err := output(".", "go", "list", "-deps", "-f", format+"{{end}}", ".", "./aoi", "./client", "./fixed", "./game/...", "./match/...", "./replay", "./rng", "./sync/...", "./wire/...")
	root, rootErr := os.Getwd()
	if err := errors.Join(err, rootErr); err != nil {
		return err
	}
	files := map[string]string{"go.mod": "go.mod", "go.sum": "go.sum", "LICENSE": "LICENSE"}
	for path := range strings.SplitSeq(listed, "\n") {
		if path != "" && !strings.HasSuffix(path, "_test.go") {
			files[strings.TrimPrefix(path, root+"/")] = path
		}
	}
	return release.Pack(filepath.Join(work, release.GoModule), files)
}

// packUnity packs client/csharp in the form that Unity's package manager installs.
func packUnity(work string) error {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("client/csharp"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "Tests~") {
			files["package/"+path] = "client/csharp/" + path
		}
		return err
	})
	files["package/LICENSE~"] = "LICENSE" // Unity passes over such a name, and would want a .meta for any other.
	return errors.Join(err, release.Pack(filepath.Join(work, release.Unity), files))
}

func packPostgres(work string) error {
	err := localserver.PackPostgres(filepath.Join(work, release.Postgres))
	if errors.Is(err, localserver.ErrNotDebian) {
		fmt.Printf("%v, so this release has none, and its douki dev uses the system's\n", err)
		return nil
	}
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
