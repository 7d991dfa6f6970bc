package main

import (
	"os"
	"testing"
)

func TestAProductionConfigIsPrivateAndNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	douki("", "config", "production", "https://play.example.com").expect(t, exitTrouble, "", "no scheme or port")
	douki("", "config", "production", "play.example.com", "-o", "-").expect(t, 0, "DOUKI_UDP_PUBLIC=play.example.com:7352", "")
	douki("", "config", "production", "play.example.com").expect(t, 0, "Wrote production.yml", "")
	first, _ := os.ReadFile("production.yml")
	douki("", "config", "production", "play.example.com").expect(t, exitTrouble, "", "exists")
	second, _ := os.ReadFile("production.yml")
	if info, err := os.Stat("production.yml"); err != nil || info.Mode().Perm() != 0o600 || string(first) != string(second) {
		t.Errorf("the file has changed, or others may read it: %v, %v", info, err)
	}
}
