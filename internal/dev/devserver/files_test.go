package devserver

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestPublishLeavesAnOpenFileAsItWas(t *testing.T) {
	dir := t.TempDir()
	staged, path := filepath.Join(dir, "staged"), filepath.Join(dir, "douki.so")
	must(t, os.WriteFile(staged, []byte("old"), 0o644), publish(staged, path), publish(staged, path))
	inUse, err := os.Open(path)
	must(t, err)
	defer inUse.Close()

	must(t, os.Remove(staged), os.WriteFile(staged, []byte("new"), 0o644), publish(staged, path))
	held, heldErr := io.ReadAll(inUse)
	current, currentErr := os.ReadFile(path)
	must(t, heldErr, currentErr)
	if string(held) != "old" || string(current) != "new" {
		t.Errorf("the open file holds %q and the path %q", held, current)
	}
}
