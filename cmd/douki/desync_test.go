package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/douki/douki/internal/journal"
)

func TestDesyncNamesTheFieldsOrTheBytesThatDiffer(t *testing.T) {
	t.Chdir(t.TempDir())
	var kept []journal.Evidence
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"desyncs": kept})
	}))
	defer server.Close()
	t.Setenv("DOUKI_SERVER", server.URL)
	douki("", "desync", someKey).expect(t, exitNo, "", "has no states")

	kept = []journal.Evidence{{Turn: 400, Slot: 2, State: []byte{0x0a, 0, 0x0a, 2, 8, 6}, Expected: []byte{0x0a, 0, 0x0a, 2, 8, 7}}}
	douki("", "desync", someKey).expect(t, 0, "turn 400: slot 2 differs from the referee\n  byte 5: 0x06, not 0x07\n", "")
	const declaration = `syntax = "proto3"; import "douki/game.proto";
		message Unit { int32 health = 1; }
		message Battle { option (douki.lockstep) = true; repeated Unit units = 1; }`
	if err := os.WriteFile("game.proto", []byte(declaration), 0o600); err != nil {
		t.Fatal(err)
	}
	douki("", "desync", someKey).expect(t, 0, "  units[1].health: 6, not 7\n", "")
	douki("", "desync", someKey, "--schema", "missing.proto").expect(t, exitTrouble, "", "missing.proto")
}
