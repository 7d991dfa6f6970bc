package localserver

import (
	"net/url"
	"testing"
)

func TestParseDatabaseSetsThePasswordApart(t *testing.T) {
	for text, want := range map[string]database{
		"postgres://ann:p%40ss@db:5432/game?sslmode=disable": {"ann@db:5432/game?sslmode=disable", "p@ss"},
		"postgresql://ann@db/game":                           {"ann@db/game", ""},
		"ann:secret@db:5432/game":                            {"ann@db:5432/game", "secret"},
		"mysql://ann:secret@db/game":                         {},
		"postgres://ann:secret@db:port/game":                 {},
	} {
		if got, err := parseDatabase(text); got != want || (err != nil) != (want == database{}) {
			t.Errorf("%s: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}

func FuzzParseDatabase(f *testing.F) {
	f.Add("postgres://ann:secret@db:5432/game")
	f.Add("ann:a:b@c@db")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := parseDatabase(text)
		if err != nil || d.password == "" {
			return
		}
		if u, err := url.Parse("postgres://" + d.address); err == nil {
			if _, kept := u.User.Password(); kept {
				t.Errorf("the address %q still has a password", d.address)
			}
		}
	})
}
