package release

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnArchiveUnpacksWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	program, archive := filepath.Join(dir, "program"), filepath.Join(dir, Postgres)
	err := errors.Join(os.WriteFile(program, []byte(strings.Repeat("code", 99)), 0o700), Pack(archive, map[string]string{"bin/program": program}), Unpack(archive, dir+"/whole"))
	if info, statErr := os.Stat(dir + "/whole/bin/program"); err != nil || statErr != nil || info.Mode().Perm() != 0o755 || info.Size() != 396 {
		t.Fatal(info, err, statErr)
	}
	if err := os.Truncate(archive, 60); err != nil {
		t.Fatal(err)
	}
	err = Unpack(archive, dir+"/cut")
	if _, statErr := os.Stat(dir + "/cut"); err == nil || statErr == nil {
		t.Errorf("half an archive gave %v, and its folder %v", err, statErr)
	}
}

func TestAMissingFileSaysWhereItShouldBe(t *testing.T) {
	t.Setenv("DOUKI_RELEASE", t.TempDir())
	folder, _ := Find()
	if _, err := folder.File(Nakama); err == nil || !strings.Contains(err.Error(), string(folder)+" has no nakama") {
		t.Error(err)
	}
}
