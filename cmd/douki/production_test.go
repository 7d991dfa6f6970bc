package main

import (
	"os"
	"strings"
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

func TestTheVariablesOfAGameHoldTheConfigsKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	douki("", "config", "production", "::1", "--env", ".env").expect(t, 0, "Wrote production.yml", "")
	config, _ := os.ReadFile("production.yml")
	variables, _ := os.ReadFile(".env")
	for name, setting := range map[string]string{"DOUKI_HTTP_KEY=": "http_key: ", "VITE_SERVER_KEY=": "server_key: "} {
		_, key, _ := strings.Cut(string(config), setting)
		if !strings.Contains(string(variables), name+key[:33]) || !strings.Contains(string(variables), "=http://[::1]:7350\n") {
			t.Errorf(".env is %s", variables)
		}
	}
	douki("", "config", "production", "::1", "--env", ".env", "-o", "other.yml").expect(t, exitTrouble, "", ".env exists")
}
