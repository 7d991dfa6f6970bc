package localserver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/douki/douki/internal/release"
)

// Distributions keep PostgreSQL off PATH, so that versions can live side by side. tools/install looks in the same places.
const debianPrograms = "/usr/lib/postgresql/*/bin/initdb"

var systemPrograms = []string{debianPrograms, "/usr/pgsql-*/bin/initdb", "/usr/libexec/postgresql*/initdb"}

// programs are one installation of PostgreSQL.
type programs struct {
	bin       string
	libraries string // Those that a release carries, or "" for the system's.
}

func (p programs) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "PG") })
	if p.libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+p.libraries, "LC_ALL=C")
	}
	return cmd
}

// findPostgres gives programs of a major version, or of any for "". It prefers those in archive, and then the system's newest.
func findPostgres(major, archive string) (programs, error) {
	var candidates []programs
	if archive != "" {
		carried, err := unpackPostgres(archive)
		if err != nil {
			return programs{}, err
		}
		candidates = append(candidates, carried)
	}
	for _, pattern := range systemPrograms {
		found, _ := filepath.Glob(pattern) // The patterns are well formed.
		for _, initdb := range slices.Backward(found) {
			candidates = append(candidates, programs{bin: filepath.Dir(initdb)})
		}
	}
	if onPath, err := exec.LookPath("initdb"); err == nil {
		if initdb, err := filepath.EvalSymlinks(onPath); err == nil {
			candidates = append(candidates, programs{bin: filepath.Dir(initdb)})
		}
	}
	for _, p := range candidates {
		if version, err := p.command("initdb", "--version").Output(); err == nil && strings.Contains(string(version), "(PostgreSQL) "+major) {
			return p, nil
		}
	}
	if major != "" {
		return programs{}, fmt.Errorf("the stored database needs PostgreSQL %s, which is not installed; install it, or choose another data folder", major)
	}
	return programs{}, errors.New("PostgreSQL is not installed; install your system's package of it")
}

func unpackPostgres(archive string) (programs, error) {
	packed, err := os.ReadFile(archive)
	if err != nil {
		return programs{}, err
	}
	cache := "/var/cache" // Root's home is closed to the user who runs root's database.
	if os.Geteuid() != 0 {
		if cache, err = os.UserCacheDir(); err != nil {
			return programs{}, err
		}
	}
	dir := filepath.Join(cache, fmt.Sprintf("douki-postgres-%.6x", sha256.Sum256(packed)))
	if err := release.Unpack(archive, dir); err != nil {
		return programs{}, err
	}
	versions, err := os.ReadDir(filepath.Join(dir, "usr/lib/postgresql"))
	if err != nil || len(versions) != 1 {
		return programs{}, fmt.Errorf("%s is damaged; remove it, and try again", dir)
	}
	return programs{bin: filepath.Join(dir, "usr/lib/postgresql", versions[0].Name(), "bin"), libraries: filepath.Join(dir, "lib")}, nil
}
