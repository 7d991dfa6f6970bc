package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/douki/douki/internal/release"
	"github.com/douki/douki/internal/starter"
)

type newCommand struct {
	Folder   string `arg:"" name:"name" help:"The folder to make. Its name is that of the game, and of its first preset."`
	Language string `default:"typescript" placeholder:"LANGUAGE" help:"That of the rules: typescript, csharp or go; ${default} if not given."`
}

var languageNames = map[string]string{"typescript": "typescript", "ts": "typescript", "csharp": "csharp", "c#": "csharp", "cs": "csharp", "go": "go", "golang": "go"}

// Run writes nothing until the whole game is made, and replaces no file.
func (cmd newCommand) Run(c *console) error {
	language, known := languageNames[strings.ToLower(strings.TrimSpace(cmd.Language))]
	if !known {
		return fmt.Errorf("--language: %.40q is not one of typescript, csharp and go", cmd.Language)
	}
	folder := strings.TrimSpace(cmd.Folder)
	dir, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	name, err := starter.Name(dir)
	if err != nil {
		return err
	}
	from, err := release.Find()
	if err != nil {
		return err
	}
	draft, err := os.MkdirTemp("", "douki-new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := starter.Write(draft, name, language, from); err != nil {
		return err
	}
	types := generateCommand{File: filepath.Join(draft, "game.proto"), Language: []string{language}}
	if language == "go" { // Its client is the page.
		types.Language = append(types.Language, "typescript")
	}
	err = types.Run()
	if err == nil && language == "csharp" {
		types.Out = filepath.Join(draft, "unity", "generated")
		err = types.Run()
	}
	if err != nil {
		return err
	}
	made, err := os.ReadDir(draft)
	for _, entry := range made {
		if _, missing := os.Lstat(filepath.Join(dir, entry.Name())); missing == nil {
			return fmt.Errorf("%s already has a %s; choose another name, or move that away", folder, entry.Name())
		}
	}
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS(draft))); err != nil {
		return err
	}
	if strings.Contains(folder, " ") {
		folder = `"` + folder + `"`
	}
	c.print("Made the game %s. To play it:", name)
	c.print("  cd %s", folder)
	c.print("  douki dev")
	return nil
}
