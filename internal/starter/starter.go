// Package starter writes the game that `douki new` makes.
package starter

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/release"
)

// A file's name may end in .tmpl, which makes it a template, and keeps this repository's own tools away from it.
//
//go:embed all:files
var files embed.FS

// thirdParty is the folder in which a game carries Douki's packages, which are in no registry.
const thirdParty = "third_party"

// A recipe is the folders of files that make a game in one language, and the files that it takes from a release.
type recipe struct{ layers, packages []string }

var recipes = map[string]recipe{
	"typescript": {[]string{"all", "page", "typescript"}, []string{release.NPMPackage, release.GoModule}},
	"csharp":     {[]string{"all", "csharp"}, []string{release.NuGet, release.Unity, release.GoModule}},
	"go":         {[]string{"all", "page", "go"}, []string{release.NPMPackage}},
}

// A name serves as that of a preset, an npm package, a Go module and a Compose project.
var goodName = regexp.MustCompile(`^[a-z0-9]([a-z0-9_-]{0,30}[a-z0-9])?$`)

// Game is what the templates are filled with.
type Game struct {
	Name, Language string
	// NPMPackage is the name of that file in the release.
	NPMPackage string
}

// Name gives the game's name for a folder's.
func Name(dir string) (string, error) {
	typed := filepath.Base(dir)
	name := strings.ToLower(strings.Join(strings.Fields(typed), "-"))
	if !goodName.MatchString(name) {
		return "", fmt.Errorf("%.80q cannot name a game; use up to 32 of the letters a to z, digits, - and _, with a letter or a digit at each end", typed)
	}
	if parser.IsBuiltin(name) || name == "douki" {
		return "", fmt.Errorf("%q is the name of one of Douki's own presets or packages; choose another", name)
	}
	return name, nil
}

// Write fills an empty folder with all but the generated types.
func Write(dir, name, language string, from release.Folder) error {
	game, recipe := Game{Name: name, Language: language}, recipes[language]
	for _, pattern := range recipe.packages {
		paths, err := from.Files(pattern)
		if err != nil {
			return err
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err := errors.Join(err, save(filepath.Join(dir, thirdParty, filepath.Base(path)), data)); err != nil {
				return err
			}
			if pattern == release.NPMPackage {
				game.NPMPackage = filepath.Base(path)
			}
		}
	}
	for _, layer := range recipe.layers {
		if err := game.writeLayer(dir, path.Join("files", layer)); err != nil {
			return err
		}
	}
	if language == "go" {
		return writeModule(dir, name, from)
	}
	return nil
}

func (g Game) writeLayer(dir, layer string) error {
	return fs.WalkDir(files, layer, func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(source)
		name, isTemplate := strings.CutSuffix(strings.TrimPrefix(source, layer), ".tmpl")
		if isTemplate {
			var filled bytes.Buffer
			err = template.Must(template.New(name).Parse(string(text))).Execute(&filled, g)
			text = filled.Bytes()
		}
		return errors.Join(err, save(filepath.Join(dir, name), text))
	})
}

// writeModule starts the game's module as a copy of Douki's, so that each version in it is the one that Nakama needs.
func writeModule(dir, name string, from release.Folder) error {
	archive, err := from.File(release.GoModule)
	if err != nil {
		return err
	}
	douki := filepath.Join(dir, thirdParty, "douki")
	if err := release.Unpack(archive, douki); err != nil {
		return err
	}
	mod, modErr := os.ReadFile(filepath.Join(douki, "go.mod"))
	sum, sumErr := os.ReadFile(filepath.Join(douki, "go.sum"))
	module, rest, _ := strings.Cut(strings.TrimPrefix(string(mod), "module "), "\n")
	mod = fmt.Appendf(nil, "module example.com/%s\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s/douki\n\nignore ./node_modules\n", name, rest, module, thirdParty)
	return errors.Join(modErr, sumErr, save(filepath.Join(dir, "go.mod"), mod), save(filepath.Join(dir, "go.sum"), sum))
}

func save(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}
