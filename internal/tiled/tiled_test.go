package tiled

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/douki/douki/aoi"
)

func sample(t testing.TB, extension string) string {
	data, err := os.ReadFile("testdata/yard" + extension)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, files map[string]string) (Maps, error) {
	folder := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(folder)
}

func TestBothFormatsAsPeopleSaveThem(t *testing.T) {
	const want = "[{[[110 0] [130 0] [130 30] [110 30]] 80} {[[100 0] [100 20] [70 20] [70 0]] 13} {[[0 100] [40 100] [20 70]] 0}]"
	onWindows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	tmx, tmj := sample(t, ".tmx"), sample(t, ".tmj")
	found, err := load(t, map[string]string{
		"both.tmx": tmx, "both.tmj": tmj, "XML.TMX": onWindows(tmx), "Json v1.2.tmj": onWindows(tmj),
		"._both.tmx": "\x00", "tiles.tsx": "<tileset/>", "both.tmx~": "",
	})
	if err != nil || len(found) != 3 {
		t.Fatal(found, err)
	}
	for _, name := range []string{"both", "xml", "json v1.2"} {
		if got := fmt.Sprint(found[name].Walls()); got != want {
			t.Errorf("%s has %s", name, got)
		}
	}
}

func TestWhatIsNotSupportedIsRefusedByName(t *testing.T) {
	const rock = `<polygon points="0,0 40,0 20.4,-30"/>`
	tmx, tmj := sample(t, ".tmx"), sample(t, ".tmj")
	for want, files := range map[string]map[string]string{
		`a.tmx: layer "walls": layer "rocks": object 5 "rock": an ellipse is not`: {"a.tmx": strings.Replace(tmx, rock, "<ellipse/>", 1)},

		"a polyline is not":      {"a.tmj": strings.Replace(tmj, "polygon", "polyline", 1)},
		"a tile object is not":   {"a.tmx": strings.Replace(tmx, `name="rock"`, `gid="2147483649"`, 1)},
		"a template's instance":  {"a.tmx": strings.Replace(tmx, `name="rock"`, `template="rock.tx"`, 1)},
		`height: "tall" is not`:  {"a.tmj": strings.Replace(tmj, `"80"`, `"tall"`, 1)},
		`point "40" is not x,y`:  {"a.tmx": strings.Replace(tmx, "40,0", "40", 1)},
		"is further than":        {"a.tmx": strings.Replace(tmx, `y="100"`, `y="NaN"`, 1)},
		"is a tile layer":        {"a.tmx": `<map><layer name="walls"/></map>`},
		"a.tmj: not a Tiled map": {"a.tmj": tmj[:200]},
		`its type is "tileset"`:  {"a.tmx": "<tileset/>"},
		"a.tmj and a.tmx have":   {"a.tmx": tmx, "a.tmj": `{"layers": []}`},
	} {
		if _, err := load(t, files); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzMap(f *testing.F) {
	for _, extension := range []string{".tmx", ".tmj"} {
		f.Add([]byte(sample(f, extension)), extension)
	}
	f.Fuzz(func(t *testing.T, data []byte, extension string) {
		m, err := parse(data, extension)
		if from := (aoi.Point{X: -50, Y: 50}); err == nil && !m.Contains(from, 0) {
			if at := m.Slide(from, aoi.Point{X: 120, Y: 10}, 0, [4]int32{-999, -999, 999, 999}); m.Contains(at, 0) {
				if _, blocked := m.Cast(from, at, 0, 0); blocked {
					t.Errorf("it slid into a wall, at %v", at)
				}
			}
		}
	})
}
