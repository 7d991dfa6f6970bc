package release

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// Pack writes a .tar.gz. files maps each name in it to the file that it copies. The same files give the same bytes.
func Pack(archive string, files map[string]string) error {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		info, statErr := os.Stat(files[name])
		data, err := os.ReadFile(files[name])
		if err := errors.Join(statErr, err); err != nil {
			return err
		}
		mode := int64(0o644)
		if info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		if err := entries.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(data))}); err != nil {
			return err
		}
		if _, err := entries.Write(data); err != nil {
			return err
		}
	}
	return errors.Join(entries.Close(), zipped.Close(), os.WriteFile(archive, packed.Bytes(), 0o644))
}

// Unpack makes the folder dir from what Pack wrote, unless it exists. It appears whole or not at all, and any user can read it.
func Unpack(archive, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".unpacking-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := extract(archive, draft); err != nil {
		return fmt.Errorf("%s cannot be unpacked: %w", archive, err)
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, os.ErrExist) { // Another process may have been first.
		return err
	}
	return nil
}

func extract(archive, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(zipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return os.Chmod(dir, 0o755)
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(entries)
		name := filepath.FromSlash(header.Name)
		// Chmod, since the umask may be stricter.
		err = errors.Join(err, root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, data, 0o644), root.Chmod(name, header.FileInfo().Mode().Perm()))
		for name = filepath.Dir(name); err == nil && name != "."; name = filepath.Dir(name) {
			err = root.Chmod(name, 0o755)
		}
		if err != nil {
			return err
		}
	}
}
