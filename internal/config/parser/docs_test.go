package parser

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config"
)

var update = flag.Bool("update", false, "rewrite docs/config.schema.json")

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	const path = "../../../docs/config.schema.json"
	want, err := Schema()
	if err == nil && *update {
		err = os.WriteFile(path, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if mustRead(t, path) != string(want) {
		t.Error("the schema is out of date; run: go test ./internal/config/parser -run Schema -update")
	}
}

func TestTheTableCoversEveryField(t *testing.T) {
	for section, value := range map[string]any{"": config.Match{}, "lockstep": config.Lockstep{}, "world": config.World{}, "result": config.Result{}} {
		for field := range reflect.TypeOf(value).Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if _, err := lookUp(section, name); err != nil {
				t.Error(err)
			}
		}
	}
}

// manualRow gives the cells of the manual's row for a name.
func manualRow(t *testing.T, name string) []string {
	t.Helper()
	for line := range strings.Lines(mustRead(t, "../../../docs/configuration.md")) {
		if strings.HasPrefix(line, "| `"+name+"` |") {
			return strings.Split(strings.Trim(line, "| \n"), " | ")
		}
	}
	t.Fatalf("the manual has no row for %s", name)
	return nil
}

func TestTheManualStatesEverySetting(t *testing.T) {
	defaults := mustParse(t, Presets{}, "")
	for _, s := range table {
		row := manualRow(t, s.path())
		if want := describe(s.schema); want != "" && row[1] != want {
			t.Errorf("%s takes %s, but the manual says %s", s.path(), want, row[1])
		}
		if want := "`" + config.Encode(s.get(&defaults)) + "`"; strings.HasPrefix(row[2], "`") && row[2] != want {
			t.Errorf("%s defaults to %s, but the manual says %s", s.path(), want, row[2])
		}
		if row[3] != s.about {
			t.Errorf("%s: the manual should say %q", s.path(), s.about)
		}
	}
	for name, m := range builtin {
		want := []string{fmt.Sprint(m.TickRate), fmt.Sprintf("%d to %d", m.MinPlayers, m.MaxPlayers), fmt.Sprint(m.LateJoin)}
		if got := manualRow(t, name)[1:4]; !slices.Equal(got, want) {
			t.Errorf("%s has %v, but the manual says %v", name, want, got)
		}
	}
}

// describe gives a range or a choice as the manual writes it.
func describe(s schema) string {
	if names, ok := s["enum"].([]string); ok {
		return "`" + strings.Join(names, "`, `") + "`"
	}
	if s["type"] == "integer" {
		return fmt.Sprintf("%d to %d", s["minimum"], s["maximum"])
	}
	return ""
}
