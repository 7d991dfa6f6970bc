package tiled

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/sync/world"
)

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type folder map[string]string

func (f folder) load(t *testing.T) (Maps, error) {
	path := t.TempDir()
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(path, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(path)
}

// parse reads a map that may refer to the files of testdata/parts.
func parse(text string) (*world.Map, Report, error) {
	return read("map", func(path string) ([]byte, error) {
		if path == "map" {
			return []byte(text), nil
		} else if filepath.Dir(path) != "parts" {
			return nil, fs.ErrNotExist
		}
		return os.ReadFile("testdata/" + path)
	})
}

func mustParse(t *testing.T, text string) *world.Map {
	t.Helper()
	m, _, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func outlines(m *world.Map) string {
	var all []string
	for _, wall := range m.Walls.Walls() {
		text := strings.NewReplacer("] [", " ", " ", ",", "[", "", "]", "").Replace(fmt.Sprint(wall.Points))
		if wall.Height != 0 {
			text += fmt.Sprint(" up to ", wall.Height)
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// tmx is a map of 2 by 2 tiles of 10. In its tileset 1 is plain, 2 collides, 3 has a wedge, and 4 is a tall tree.
func tmx(attributes, layers string) string {
	return `<map ` + attributes + ` width="2" height="2" tilewidth="10" tileheight="10">
		<tileset firstgid="1" source="parts/tiles.tsx"/>` + layers + `</map>`
}

func cells(name, csv string) string {
	return `<layer name="` + name + `" width="2" height="2"><data encoding="csv">` + csv + `</data></layer>`
}

func objects(name, list string) string {
	return `<objectgroup name="` + name + `">` + list + `</objectgroup>`
}

func lists(solid string) string {
	return `<properties><property name="Solid" value="` + solid + `"/></properties>`
}

const (
	topLeft, topRight = "0,0 10,0 10,10 0,10", "10,0 20,0 20,10 10,10"
	crate, crateWall  = `<object id="9" type="Crate" x="1" y="2" width="3" height="4"/>`, "1,2 4,2 4,6 1,6"
)

func TestBothFormatsAsPeopleSaveThem(t *testing.T) {
	const want = "110,0 130,0 130,30 110,30 up to 80; 100,0 100,20 70,20 70,0 up to 13; 0,100 40,100 20,70"
	onWindows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	xml, json := sample(t, "yard.tmx"), sample(t, "yard.tmj")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(xml, "UTF-8", "UTF-16", 1))
	found, err := folder{
		"both.tmx": xml, "both.tmj": json, "XML.TMX": onWindows(xml), "Json v1.2.json": onWindows(json), "wide.tmx": wide,
		"._both.tmx": "\x00", "tiles.tsx": "<tileset/>", "both.tmx~": "", "tiles.json": `{"type": "tileset"}`,
		"list.json": "[1]", "tsconfig.json": "{ // loose\n}", "sprite.json": `{"layers": [{"name": "arm"}]}`, "empty.json": "",
	}.load(t)
	if err != nil || len(found) != 4 {
		t.Fatal(found, err)
	}
	for _, name := range []string{"both", "xml", "json v1.2", "wide"} {
		if m := found[name]; outlines(m) != want || m.Bounds != [4]int32{0, 0, 64, 32} || fmt.Sprint(m.Spawns) != "[[5 5]]" {
			t.Errorf("%s has %s, within %v, and the spawns %v", name, outlines(m), m.Bounds, m.Spawns)
		}
	}
}

func TestWhatIsSolid(t *testing.T) {
	left, right := func(name string) string { return cells(name, "1,0,0,0") }, func(name string) string { return cells(name, "0,1,0,0") }
	for name, c := range map[string]struct{ layers, want string }{
		"the list decides alone":  {lists("Rocks, crate") + left("rocks") + cells("collision", "0,2,0,0") + objects("walls", `<object width="5"/>`) + objects("things", crate), crateWall + "; " + topLeft},
		"the list names a tile":   {lists("tree") + cells("ground", "1,0,0,4"), "14,16 16,16 16,20 14,20 up to 30"},
		"walls decide alone":      {objects("Walls", crate) + cells("collision", "2,3,0,0"), crateWall},
		"collision before walls":  {left("walls") + right("Collisions"), topRight},
		"walls at last":           {left("Wall") + right("wallpaper") + right("wall decor"), topLeft},
		"a group":                 {`<group name="obstacles">` + left("rocks") + right("no collision") + `</group>`, topLeft},
		"collides, in any layer":  {cells("ground", "1,2,1,1"), topRight},
		"shapes, for the square":  {cells("collision", "3,0,0,0"), "0,0 6,0 0,2"},
		"a tile object collides":  {objects("props", `<object gid="2" y="10"/><object gid="1" x="50"/>`), topLeft},
		"unless it says not":      {right("walls") + objects("props", `<object gid="2" y="10"><properties><property name="collides" value="false"/></properties></object>`), topRight},
		"none":                    {lists("None") + left("collision"), ""},
		"no objects in walls":     {objects("walls", "") + left("collision"), ""},
		"no tiles in walls":       {cells("walls", "0,0,0,0"), ""},
		"tiles merge over layers": {cells("collision", "1,0,1,0") + cells("ground", "2,2,0,2"), "0,0 20,0 20,20 0,20"},
	} {
		if got := outlines(mustParse(t, tmx("", c.layers))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	for name, want := range map[string]bool{
		"Collision": true, "COLLIDERS": true, "walls_blocking": true, "boundaries": true, "Map Boundary 2": true, "treeObstacles": true,
		"NPCColliders": true, "CoLLision": true, "house-collisions-over-player": true, "piano collision": true, "collision1": true,
		"nonblocking": false, "non-blocking": false, "No Collision": false, "noCollision": false, "decor_no_colliders": false, "unblocking": false,
	} {
		if got := outlines(mustParse(t, tmx("", left(name)+cells("ground", "0,0,0,2")))); strings.Contains(got, topLeft) != want {
			t.Errorf("the layer %q gives %s", name, got)
		}
	}
}

func TestEveryEncodingGivesTheSameWalls(t *testing.T) {
	raw, _ := binary.Append(nil, binary.LittleEndian, []gid{0, 1, 0, 1 | flipsX})
	packed := func(writer func(io.Writer) io.WriteCloser) string {
		var out bytes.Buffer
		w := writer(&out)
		_, _ = w.Write(raw)
		_ = w.Close()
		return base64.StdEncoding.EncodeToString(out.Bytes())
	}
	inXML := func(data string) string {
		return tmx("", `<layer name="collision" width="2" height="2">`+data+`</layer>`)
	}
	inJSON := func(data string) string {
		return `{"type": "map", "width": 2, "height": 2, "tilewidth": 10, "tileheight": 10, "tilesets": [{"firstgid": 1, "source": "parts\\tiles.tsx"}],
			"layers": [{"type": "tilelayer", "name": "collision", "width": 2, "height": 2, ` + data + `}]}`
	}
	texts := []string{
		inXML("<data encoding=\"csv\">\r\n0,1,\r\n0,2147483649\r\n</data>"), inJSON(`"data": [0, 1, 0, 2147483649]`),
		inXML(`<data><tile/><tile gid="1"/><tile gid="0"/><tile gid="2147483649"/></data>`),
		inXML(`<data encoding="csv"><chunk x="1" y="-1" width="1" height="2">0,1</chunk><chunk x="1" y="1" width="1" height="1">1</chunk></data>`),
		inJSON(`"chunks": [{"x": 1, "y": 0, "width": 1, "height": 2, "data": [1, 1]}]`),
	}
	for compression, data := range map[string]string{
		"":     base64.StdEncoding.EncodeToString(raw),
		"gzip": packed(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		"zlib": packed(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		"zstd": packed(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }),
	} {
		texts = append(texts, inXML(`<data encoding="base64" compression="`+compression+"\">\n  "+data+"\n </data>"),
			inJSON(`"encoding": "base64", "compression": "`+compression+`", "data": "`+strings.ReplaceAll(data, "/", `\/`)+`"`))
	}
	for _, text := range texts {
		if got := outlines(mustParse(t, text)); got != "10,0 20,0 20,20 10,20" {
			t.Errorf("got %s from %s", got, text)
		}
	}
}

func TestShapesAreWhereTiledDrawsThem(t *testing.T) {
	wedge := func(flags gid) string { return tmx("", cells("ground", fmt.Sprint(3|flags, ",0,0,0"))) }
	wall := func(object string) string { return tmx("", objects("walls", object)) }
	slanted := func(orientation, layers string) string {
		return strings.Replace(tmx(orientation, layers), `tilewidth="10"`, `tilewidth="20"`, 1)
	}
	const iso = `orientation="isometric"`
	for name, c := range map[string]struct{ text, want string }{
		"flipped in x":       {wedge(flipsX), "10,0 4,0 10,2"},
		"flipped in y":       {wedge(flipsY), "0,10 6,10 0,8"},
		"flipped diagonally": {wedge(flipsDiagonally), "0,0 0,6 2,0"},
		"turned clockwise":   {wedge(flipsDiagonally | flipsX), "10,0 10,6 8,0"},
		"a tall tile":        {tmx("", cells("ground", "4,0,0,0")), "4,6 6,6 6,10 4,10 up to 30"},
		"a tall tile lies":   {tmx("", cells("ground", fmt.Sprint(4|flipsDiagonally, ",0,0,0"))), "26,4 30,4 30,6 26,6 up to 30"},
		"a layer's offset":   {strings.Replace(wedge(0), `name="ground"`, `offsetx="100" offsety="-1"`, 1), "100,-1 106,-1 100,1"},

		"a polyline":           {wall(`<object x="5"><polyline points="0,0 10,0 10,20"/></object>`), "5,0 15,0; 15,0 15,20"},
		"a line":               {wall(`<object x="5" height="9"/>`), "5,0 5,0 5,9 5,9"},
		"an ellipse":           {wall(`<object width="12" height="8"><ellipse/></object>`), "12,4 10,7 6,8 2,7 0,4 2,1 6,0 10,1"},
		"a capsule":            {wall(`<object width="20" height="8"><capsule/></object>`), "20,4 19,7 16,8 4,8 1,7 0,4 1,1 4,0 16,0 19,1"},
		"a point and a text":   {wall(`<object><point/></object><object width="9" height="9"><text>hi</text></object>`), ""},
		"a tile object":        {wall(`<object gid="1" x="5" y="40" width="20" height="30"/>`), "5,10 25,10 25,40 5,40"},
		"scaled and turned":    {wall(`<object gid="3" x="100" y="100" width="20" height="20" rotation="90"/>`), "120,100 120,112 116,100"},
		"a template":           {wall(`<object template="parts/fence.tx" x="5" y="5"/>`), "5,5 45,5 45,7 5,7 up to 12"},
		"a template overruled": {wall(`<object template="parts/fence.tx" width="8"><properties><property name="height" value="3"/></properties></object>`), "0,0 8,0 8,2 0,2 up to 3"},
		// Its tileset is in the JSON of before Tiled 1.2, centres its objects, and shifts its tiles 1 to the right.
		"a tile's template": {tmx("", objects("props", `<object template="parts/barrel.tj" x="50" y="50"/>`)), "47,46 55,46 55,54 47,54"},

		"isometric":         {slanted(iso, objects("walls", crate)), crateWall},
		"isometric tiles":   {slanted(iso, cells("collision", "0,1,0,1")), "10,0 20,0 20,20 10,20"},
		"isometric, offset": {slanted(iso, `<objectgroup name="walls" offsetx="20">`+crate+`</objectgroup>`), "11,-8 14,-8 14,-4 11,-4"},
		// On the screen, its first side goes from (0, 0) to (20, 10), and is turned to (-10, 20).
		"isometric, turned": {slanted(iso, objects("walls", `<object width="20" height="20" rotation="90"/>`)), "0,0 15,25 -10,10 -25,-15"},
		"staggered":         {slanted(`orientation="staggered" staggeraxis="y" staggerindex="odd"`, cells("collision", "0,0,1,0")), "20,5 30,10 30,10 20,15 10,10 10,10"},
		"hexagonal":         {slanted(`orientation="hexagonal" staggeraxis="x" staggerindex="odd" hexsidelength="10"`, cells("collision", "0,1,0,0")), "15,10 20,15 30,15 35,10 30,5 20,5"},
	} {
		if got := outlines(mustParse(t, c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMergedTilesCoverExactlyTheirCells(t *testing.T) {
	const side = 12
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		solid, csv := [side * side]int{1}, "1"
		for i := 1; i < len(solid); i++ {
			solid[i] = min(1, random.IntN(3))
			csv += fmt.Sprint(",", solid[i])
		}
		m := mustParse(t, strings.ReplaceAll(tmx("", cells("collision", csv)), `"2"`, `"12"`))
		for i, want := range solid {
			if at := (aoi.Point{X: int32(i%side*10 + 5), Y: int32(i/side*10 + 5)}); m.Walls.Contains(at, 0) != (want == 1) {
				t.Fatalf("%v is wrong in %s", at, csv)
			}
		}
	}
}

func TestBoundsAndSpawns(t *testing.T) {
	at := func(x int, attributes string) string {
		return fmt.Sprintf(`<object x="%d" %s><point/></object>`, x, attributes)
	}
	for name, c := range map[string]struct{ attributes, layers, want string }{
		"none":            {"", objects("enemy spawns", at(1, "")), "[0 0 20 20] []"},
		"by class":        {"", objects("things", at(1, `type="Spawn"`)+at(2, `name="spawn_point_2"`)+at(3, `name="bat spawn"`)), "[0 0 20 20] [[1 0] [2 0]]"},
		"players' first":  {"", objects("SpawnPoints", at(1, `name="bat"`)+at(2, `name="player"`)+at(3, "")), "[0 0 20 20] [[2 0]]"},
		"an area; a tile": {"", objects("spawn", `<object width="4" height="6"/>`) + cells("spawns", "0,0,0,1"), "[0 0 20 20] [[2 3] [15 15]]"},
		"isometric":       {`orientation="isometric"`, "", "[0 0 20 20] []"},
		"staggered":       {`orientation="staggered"`, "", "[0 0 25 15] []"},
		"infinite":        {`infinite="1"`, `<layer><data encoding="csv"><chunk x="-16" y="-2" width="2" height="1">0,1</chunk></data></layer>` + objects("things", at(70, "")), "[-150 -20 70 0] []"},
	} {
		if m := mustParse(t, tmx(c.attributes, lists("none")+c.layers)); fmt.Sprint(m.Bounds, m.Spawns) != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, m.Bounds, m.Spawns, c.want)
		}
	}
}

func TestObjectsKeepTheirProperties(t *testing.T) {
	want := []world.Object{{
		ID: 3, Name: "hoard", Class: "Chest", Layer: "things", At: aoi.Point{X: 2, Y: 1}, Points: [][2]int32{{0, 0}, {4, 0}, {4, 2}, {0, 2}}, Area: true,
		Properties: map[string]string{"gold": "25", "note": "a \"b\"\nc", "lock.picked": "true"},
	}}
	for _, text := range []string{
		tmx("", lists("none")+objects("things", `<object id="3" name="hoard" class="Chest" width="4" height="2"><properties>
			<property name="gold" type="int" value="25"/><property name="note">a &quot;b&quot;`+"\r\n"+`c</property>
			<property name="lock" type="class"><properties><property name="picked" type="bool" value="true"/></properties></property></properties></object>`)),
		`{"type": "map", "properties": {"solid": "none"}, "layers": [{"type": "objectgroup", "name": "things", "objects": [
			{"id": 3, "name": "hoard", "type": "Chest", "width": 4, "height": 2, "properties": [
				{"name": "gold", "value": 25}, {"name": "note", "value": "a \"b\"\nc"}, {"name": "lock", "value": {"picked": true}}]}]}]}`,
	} {
		if got := mustParse(t, text).Objects; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestASolidObjectOfTheClassDoorIsOne(t *testing.T) {
	m, report, err := parse(tmx("", objects("walls", crate+`<object name="gate" type="Door" width="5"/><object id="7" class="door" height="5"/>`)+
		objects("exits", `<object id="8" type="door" width="5" height="5"/>`)))
	if err != nil || fmt.Sprint(m.Walls.Doors()) != "[gate 7]" || m.Objects[2].Name != "7" || !strings.Contains(fmt.Sprint(report.Notes), "object 8") {
		t.Error(m.Walls.Doors(), report, err)
	}
}

func TestAMissingTemplateOutsideTheWallsIsOnlyNoted(t *testing.T) {
	m, report, err := parse(tmx("", objects("walls", crate)+objects("props", `<object id="4" template="gone.tx"/>`)))
	if err != nil || outlines(m) != crateWall || !strings.Contains(fmt.Sprint(report.Notes), `layer "props": object 4 "": template: gone.tx is missing`) {
		t.Error(report, err)
	}
}

func TestPicturesAndTheEditorsSettingsArePassedOver(t *testing.T) {
	extras := `<editorsettings><export format="json"/></editorsettings>
		<imagelayer name="sky"><image format="png"><data encoding="base64">AAAA</data></image></imagelayer>`
	if m, report, err := parse(tmx("", extras+objects("walls", crate))); err != nil || outlines(m) != crateWall {
		t.Error(report, err)
	}
}

func TestWhatCannotBeReadIsRefusedWithItsPlace(t *testing.T) {
	xml, json := sample(t, "yard.tmx"), sample(t, "yard.tmj")
	embedded := func(layers string) string {
		return strings.Replace(tmx("", layers), `source="parts/tiles.tsx"`, `tilewidth="10"`, 1)
	}
	data := func(data string) string {
		return embedded(`<layer name="collision" width="2" height="2">` + data + `</layer>`)
	}
	for want, files := range map[string]folder{
		`a.tmx: nothing is solid in its layers, which are "ground", "trees"; name a layer`: {"a.tmx": embedded(cells("ground", "1,1,1,1") + objects("trees", crate))},
		`a.tmx: layer "ground": column 1, row 0: tileset: `:                                {"a.tmx": tmx("", cells("ground", "0,2,0,0"))},
		`a.tmx: layer "walls/rocks": object 5 "rock": template: `:                          {"a.tmx": strings.Replace(xml, `name="rock"`, `name="rock" template="rock.tx"`, 1)},

		"nothing is solid":          {"a.tmx": embedded(cells("collision", "0,0,0,0") + cells("walls", "1,1,1,1"))},
		`lists "rcks", which no`:    {"a.tmx": embedded(lists("rocks, rcks") + objects("rocks", crate))},
		`"solid" is empty`:          {"a.tmx": embedded(lists(" "))},
		"it has 3 cells, and not 2": {"a.tmx": embedded(cells("collision", "1,1,1"))},
		`cell 2: "x" is not`:        {"a.tmx": embedded(cells("collision", "1,x,1,1"))},
		`"lz4" is not a compress`:   {"a.tmx": data(`<data encoding="base64" compression="lz4">AAAA</data>`)},
		"row 0: zlib: invalid":      {"a.tmx": data(`<data encoding="base64" compression="zlib">AAAA</data>`)},
		"a layer may have":          {"a.tmx": data(`<data encoding="csv"><chunk width="9999" height="9999">1</chunk></data>`)},
		"tile 1 is in no tileset":   {"a.tmx": strings.Replace(data(`<data encoding="csv">1,0,0,0</data>`), `firstgid="1"`, `firstgid="5"`, 1)},
		`orientation "oblique"`:     {"a.tmx": tmx(`orientation="oblique"`, "")},
		`collides: "maybe" is`:      {"a.tmx": embedded(objects("a", `<object><properties><property name="collides" value="maybe"/></properties></object>`))},
		`height: "tall" is not`:     {"a.tmj": strings.Replace(json, `"80"`, `"tall"`, 1)},
		`line 22: the point "40"`:   {"a.tmx": strings.Replace(xml, "40,0", "40", 1)},
		"is further than":           {"a.tmx": strings.Replace(xml, `y="100"`, `y="NaN"`, 1)},
		"a.json: line 4: unexpect":  {"a.json": json[:200]},
		"line 5: layers.objects.x":  {"a.json": strings.Replace(json, `"x": 5`, `"x": "5"`, 1)},
		"a.json: properties":        {"a.json": `{"type": "map", "properties": [7]}`},
		"a.tmj: not a Tiled map":    {"a.tmj": "{}"},
		`its type is "tileset"`:     {"a.tmx": "<tileset/>"},
		`layer "b": "tilelayr" is`:  {"a.tmj": `{"type": "map", "layers": [{"type": "objectgroup", "name": "walls"}, {"type": "tilelayr", "name": "b", "data": [1]}]}`},
		`layer "b": "" is not`:      {"a.tmj": `{"type": "map", "layers": [{"name": "b", "chunks": [{}]}]}`},
		`layer "b": "objects" is`:   {"a.tmx": embedded(objects("walls", crate) + `<objects name="b">` + crate + `</objects>`)},
		`layer "b": "layr" is not`:  {"a.tmx": embedded(objects("walls", crate) + `<layr name="b"><data encoding="csv">1</data></layr>`)},
		`layer "b": "grop" is not`:  {"a.tmx": embedded(objects("walls", crate) + `<grop name="b">` + objects("c", crate) + `</grop>`)},
		"a.tmj and a.tmx have":      {"a.tmx": xml, "a.tmj": `{"layers": [{"type": "objectgroup", "name": "walls"}]}`},
	} {
		if _, err := files.load(t); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzMap(f *testing.F) {
	f.Add(sample(f, "yard.tmx"))
	f.Add(sample(f, "yard.tmj"))
	f.Add(tmx(`orientation="isometric" infinite="1"`, cells("collision", "1,2,3,4")+objects("a", `<object template="parts/barrel.tj"/>`)))
	f.Add(strings.Replace(tmx(`orientation="hexagonal"`, cells("a", "4,3,2,1")), `<tileset firstgid="1" source="parts/tiles.tsx"/>`, sample(f, "parts/tiles.tsx"), 1))
	f.Fuzz(func(t *testing.T, text string) {
		m, _, err := parse(text)
		if from := (aoi.Point{X: -50, Y: 50}); err == nil && !m.Walls.Contains(from, 0) {
			if at := m.Walls.Slide(from, aoi.Point{X: 120, Y: 10}, 0, [4]int32{-999, -999, 999, 999}); m.Walls.Contains(at, 0) {
				if _, blocked := m.Walls.Cast(from, at, 0, 0); blocked {
					t.Errorf("it slid into a wall, at %v", at)
				}
			}
		}
	})
}
