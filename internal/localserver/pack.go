package localserver

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/douki/douki/internal/release"
)

// ErrNotDebian says that the system has no PostgreSQL that PackPostgres can carry.
var ErrNotDebian = errors.New("PostgreSQL is not installed from the packages of Debian or Ubuntu")

var (
	linked = regexp.MustCompile(`=> (/\S+)`)
	// The C library belongs with the loader, so it must be the machine's own.
	ofGlibc = regexp.MustCompile(`^lib(c|m|dl|rt|pthread|resolv)\.so`)
)

// PackPostgres writes as much of Debian's PostgreSQL as Nakama needs, with the libraries that it links and the licences of all.
// PostgreSQL finds its files by their place relative to its program, so it runs wherever it is unpacked.
func PackPostgres(archive string) error {
	found, _ := filepath.Glob(debianPrograms)
	if len(found) == 0 {
		return ErrNotDebian
	}
	initdb := found[len(found)-1]
	home := filepath.Dir(filepath.Dir(initdb))
	postgres, share := home+"/bin/postgres", strings.Replace(home, "/lib/", "/share/", 1)
	files := map[string]string{}
	for _, pattern := range []string{
		initdb, postgres, home + "/lib/plpgsql.so", home + "/lib/dict_snowball.so", home + "/lib/pg_trgm.so",
		share + "/*.*", share + "/timezonesets/*", share + "/tsearch_data/*.stop", share + "/extension/plpgsql*", share + "/extension/pg_trgm*",
		"/usr/share/common-licenses/*",
	} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			files[path[1:]] = path
		}
	}
	libraries, err := exec.Command("ldd", initdb, postgres).Output()
	if err != nil {
		return fmt.Errorf("ldd: %w", err)
	}
	search := []string{"--search", postgres}
	for _, library := range linked.FindAllStringSubmatch(string(libraries), -1) {
		if name := filepath.Base(library[1]); !ofGlibc.MatchString(name) {
			files["lib/"+name], search = library[1], append(search, "*/"+name)
		}
	}
	owners, err := exec.Command("dpkg-query", search...).Output()
	if err != nil {
		return fmt.Errorf("finding the licences of PostgreSQL's libraries: %w", err)
	}
	for line := range strings.Lines(string(owners)) {
		if name, _, _ := strings.Cut(line, ":"); !strings.Contains(name, " ") {
			files["usr/share/doc/"+name+"/copyright"] = "/usr/share/doc/" + name + "/copyright"
		}
	}
	return release.Pack(archive, files)
}
