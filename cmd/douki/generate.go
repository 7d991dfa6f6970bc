package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
)

type generateCommand struct {
	File     string   `arg:"" optional:"" default:"game.proto" help:"The game's declaration. By default, game.proto."`
	Out      string   `placeholder:"FOLDER" help:"Where the files go. By default, generated/ beside the declaration."`
	Language []string `enum:"go,typescript,csharp" help:"Some of go, typescript and csharp, with commas between. By default, those that the folder has, or else all."`
}

// Run writes nothing unless every file can be made, and leaves one that is up to date as it is.
func (g generateCommand) Run() error {
	s, err := readSchema(g.File)
	if _, ok := errors.AsType[*schema.Error](err); ok {
		return verdict{err}
	} else if err != nil {
		return err
	}
	if g.Out == "" {
		g.Out = filepath.Join(filepath.Dir(g.File), "generated")
	}
	var writes []func() error
	for _, language := range g.languages() {
		text, err := language.Write(s)
		if mistake, ok := errors.AsType[*schema.Error](err); ok {
			mistake.File = g.File
			return verdict{mistake}
		} else if err != nil {
			return err
		}
		path := filepath.Join(g.Out, language.File)
		if old, _ := os.ReadFile(path); len(old) > 0 && !bytes.Contains(old, []byte(generate.Notice)) {
			return fmt.Errorf("%s was not written by douki generate; move it, or choose another --out", path)
		} else if !bytes.Equal(old, text) {
			writes = append(writes, func() error {
				return writeWhole(path, func(w io.Writer) error { _, err := w.Write(text); return err })
			})
		}
	}
	err = os.MkdirAll(g.Out, 0o777)
	for i := 0; err == nil && i < len(writes); i++ {
		err = writes[i]()
	}
	return err
}

func (g generateCommand) languages() []generate.Language {
	chosen := slices.DeleteFunc(slices.Clone(generate.Languages), func(language generate.Language) bool {
		if len(g.Language) > 0 {
			return !slices.Contains(g.Language, language.Name)
		}
		_, err := os.Stat(filepath.Join(g.Out, language.File))
		return err != nil
	})
	if len(chosen) == 0 {
		return generate.Languages
	}
	return chosen
}

func readSchema(path string) (*schema.Schema, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return compile.File(path, source)
}
