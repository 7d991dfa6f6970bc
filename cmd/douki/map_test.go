package main

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMapCheckSaysAndDrawsWhatIsSolid(t *testing.T) {
	const halved = `<map width="32" height="16" tilewidth="32" tileheight="32">
		<objectgroup name="collision"><object x="500" y="30" width="24" height="512"/></objectgroup>
		<objectgroup name="spawn"><object x="100" y="100"><point/></object></objectgroup></map>`
	t.Chdir(t.TempDir())
	if err := os.WriteFile("halved.tmx", []byte(halved), 0o600); err != nil {
		t.Fatal(err)
	}
	douki("", "map", "check", "halved.tmx", "--radius", "16").expect(t, 0, `"collision": 1 of 1 object`, "")
	file, err := os.Open("halved.check.png")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	for x, want := range map[int]uint8{100: spawn, 300: walkable, 490: unreached, 510: solid, 700: unreached} {
		if got := picture.(*image.Paletted).ColorIndexAt(x, 100); got != want {
			t.Errorf("at x %d the ink is %d, not %d", x, got, want)
		}
	}
	douki(`{"world": {"map": "halved"}}`, "config", "check", "--maps", ".").expect(t, 0, `"bounds":[0,0,1024,512]`, "")
	douki("", "map", "check", tempFile(t, strings.Replace(halved, "collision", "rocks", 1))).expect(t, 1, "", `which are "rocks", "spawn"; name a layer`)
	douki("", "map", "check", filepath.Join("absent", "a.tmx")).expect(t, 2, "", "no such file")
}
