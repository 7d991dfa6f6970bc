package studio

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/douki/douki/internal/config/operator"
)

const (
	// matchFault begins a line of the log about a hook that has failed.
	matchFault = "Douki's match: "
	// repeatInterval is how soon the same error is shown again.
	repeatInterval = 10 * time.Second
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
		return
	} else if entry.Level != "error" {
		return
	}
	text := strings.TrimSpace(strings.TrimSuffix(entry.Msg+": "+entry.Error, ": ") + "\n" + entry.Stack)
	if g.language.worker != nil && strings.HasPrefix(text, matchFault) { // The worker has shown the stack.
		text, _, _ = strings.Cut(text, "\n")
	}
	if text != g.trouble || time.Since(g.troubledAt) > repeatInterval {
		g.trouble, g.troubledAt = text, time.Now()
		g.Print("Server: %s", text)
	}
}
