package starter

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/release"
)

func TestAGameIsNamedAfterItsFolder(t *testing.T) {
	for dir, want := range map[string]string{
		"games/cave/": "cave", "My  Game": "my-game", "deep_cave2": "deep_cave2", "2048": "2048",
		"MMO": "", "douki": "", "洞窟": "", "-x": "", `a"b`: "", "{{.Name}}": "", strings.Repeat("x", 33): "",
	} {
		if got, err := Name(dir); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v", dir, got, err)
		}
	}
}

// internal/dev/e2e plays each game. The name here is one that YAML would take for a number.
func TestEachLanguagesFilesFitTogether(t *testing.T) {
	from := t.TempDir()
	err := release.Pack(filepath.Join(from, release.GoModule), map[string]string{"go.mod": "../../go.mod", "go.sum": "../../go.sum"})
	for _, name := range []string{"douki-1.2.3.tgz", "Douki.1.2.3.nupkg", release.Unity} {
		err = errors.Join(err, os.WriteFile(filepath.Join(from, name), nil, 0o644))
	}
	dockerfile, readErr := os.ReadFile("../../Dockerfile")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	for language := range recipes {
		t.Chdir(t.TempDir())
		if err := Write(".", "2048", language, release.Folder(from)); err != nil {
			t.Fatal(language, err)
		}
		if _, err := operator.Load(map[string]string{"DOUKI_PRESETS": "presets.yml", "DOUKI_MAPS": "maps", "DOUKI_CLIENT_PRESETS": "2048"}); err != nil {
			t.Error(language, err)
		}
		if text, err := os.ReadFile("package.json"); err == nil && (!json.Valid(text) || !strings.Contains(string(text), "file:third_party/douki-1.2.3.tgz")) {
			t.Errorf("%s: package.json is %s", language, text)
		}
		text, _ := os.ReadFile("Dockerfile")
		if version := regexp.MustCompile(`ARG NAKAMA_VERSION=.*\n`).Find(dockerfile); !strings.Contains(string(text), string(version)) {
			t.Errorf("%s: the Dockerfile lacks %s", language, version)
		}
		for _, copied := range regexp.MustCompile(`(?m)^(?:COPY|ADD) (?:--chown=\w+ )?([^-]\S*)`).FindAllStringSubmatch(string(text), -1) {
			if found, _ := filepath.Glob(copied[1]); found == nil {
				t.Errorf("%s: the Dockerfile copies %s, which is missing", language, copied[1])
			}
		}
	}
}
