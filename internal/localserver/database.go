package localserver

import (
	"errors"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// A database is how Nakama reaches PostgreSQL. The password travels in the environment,
// since every user of the machine can read a command line.
type database struct {
	address  string
	password string
}

// parseDatabase takes a URL, or Nakama's own form of one, which has no scheme.
func parseDatabase(text string) (database, error) {
	if !strings.Contains(text, "://") {
		text = "postgres://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		// The parser's own error would print the password.
		return database{}, errors.New("DATABASE_URL is not a PostgreSQL URL; write it as postgres://user:password@host:5432/name")
	}
	password, given := u.User.Password()
	if given {
		u.User = url.User(u.User.Username())
	}
	return database{address: strings.TrimPrefix(u.String(), u.Scheme+"://"), password: password}, nil
}

// command prepares a run of Nakama against the database.
func (d database) command(nakama string, args ...string) *exec.Cmd {
	cmd := exec.Command(nakama, append(args, "--database.address", d.address)...)
	cmd.Env = append(os.Environ(), "NAKAMA_TELEMETRY=0")
	if d.password != "" {
		cmd.Env = append(cmd.Env, "PGPASSWORD="+d.password)
	}
	return cmd
}
