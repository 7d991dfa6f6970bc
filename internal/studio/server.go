package studio

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/douki/douki/internal/config/operator"
)

// settings are the operator's settings in the environment, which a server of our own gets.
func settings() (map[string]string, error) {
	found := map[string]string{}
	for _, name := range operator.Names() {
		if value, set := os.LookupEnv(name); set {
			if err := operator.Check(name, value); err != nil {
				return nil, err
			}
			found[name] = value
		}
	}
	return found, nil
}

// echoTrouble shows the errors of Nakama's log in plain words, and whatever else a plugin prints.
func (g *Game) echoTrouble(line string) {
	var entry struct{ Level, Msg, Error, Stack string }
	if json.Unmarshal([]byte(line), &entry) != nil {
		g.echo(line)
	} else if entry.Level == "error" {
		g.Print("Server: %s", strings.TrimSpace(strings.TrimSuffix(entry.Msg+": "+entry.Error, ": ")+"\n"+entry.Stack))
	}
}
