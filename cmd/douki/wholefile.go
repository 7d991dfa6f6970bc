package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// writeWhole puts a file at path only once write has succeeded. Until then any earlier file stays as it is.
func writeWhole(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	save, target := maybe.WriteFile, path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		save = os.WriteFile // A pipe or a device must not be replaced.
	} else if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	if err := save(target, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
