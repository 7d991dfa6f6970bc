package e2e

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
)

func TestACommandRunsOnceOrIsReportedWhenTheServerIsKilled(t *testing.T) {
	t.Parallel()
	plugin, err := devserver.BuildPlugin(t.Context(), "./internal/dev/e2e/testdata/worldgames")
	check(t, err)
	server := startServer(t, devserver.Options{Plugins: []string{plugin}, Env: map[string]string{"DOUKI_PUBLIC_URL": ""}})
	durable := newWitness(t, server, `{"preset": "mmo", "game": "rollcall", "durable": true}`)
	fleeting := newWitness(t, server, `{"preset": "mmo", "game": "rollcall", "durable": false}`)
	var inDurable, inFleeting []*phone
	for language, command := range phoneCommands(t) {
		inDurable = append(inDurable, newPhone(t, server, language+"-durable", command, durable.id))
		inFleeting = append(inFleeting, newPhone(t, server, language+"-fleeting", command, fleeting.id))
	}
	all := slices.Concat(inDurable, inFleeting)
	open := func(p *phone) int { return len(p.said("given")) - len(p.said("ran")) - len(p.said("failed")) }
	for _, p := range all {
		p.await(t, "a command has run", func() bool { return len(p.said("ran")) > 0 })
	}
	db, err := sql.Open("pgx", server.DatabaseURL())
	check(t, err)
	defer db.Close()
	eventually(t, "every seat is saved", func() bool {
		return queryOne[bool](t, db, `SELECT EXISTS (SELECT FROM douki_matches WHERE durable AND cardinality(players) = 4)`)
	})

	server.Kill()
	for _, p := range all {
		p.await(t, "a command is open", func() bool { return open(p) > 1 })
		p.order(t, "rest")
	}
	check(t, server.Restart(soon(t)))
	for _, p := range inDurable {
		p.await(t, "it is back, and every command has its outcome", func() bool { return slices.Contains(p.said("status"), "reconnecting") && open(p) == 0 })
	}
	roll, err := durable.Command(soon(t), nil)
	check(t, err)
	ran := strings.Fields(string(roll))
	if len(slices.Compact(slices.Sorted(slices.Values(ran)))) != len(ran) {
		t.Errorf("some command has run twice: %v", ran)
	}
	for _, p := range inDurable {
		missing := slices.DeleteFunc(p.said("ran"), func(word string) bool { return slices.Contains(ran, word) })
		p.await(t, "it is told of the "+strconv.Itoa(len(missing))+" commands that the kill undid", func() bool {
			undone := 0
			for _, word := range p.said("undone") {
				count, _ := strconv.Atoi(word)
				undone += count
			}
			return undone == len(missing)
		})
		if failed := p.said("failed"); len(failed) > 0 {
			t.Errorf("%s: %v failed", p.name, failed)
		}
	}
	for _, p := range inFleeting {
		eventually(t, p.name+" is told that its open commands have failed", func() bool { return open(p) == 0 && len(p.said("failed")) > 0 })
	}
}
