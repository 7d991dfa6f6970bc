package store

import "testing"

func TestATicketWhoseClaimHasLapsedCanBeReplaced(t *testing.T) {
	t.Parallel()
	const userID = "00000000-0000-0000-0000-000000000001"
	d, ctx := newDatabase(t), t.Context()
	q := d.node().Tickets()
	d.run(`CREATE TABLE users (id uuid PRIMARY KEY, username text)`)
	replace := func(pool string) bool {
		t.Helper()
		_, err := q.Find(ctx, userID, "")
		must(t, err)
		written, err := q.Put(ctx, Ticket{UserID: userID, ID: pool, Pool: pool}, "", "")
		must(t, err)
		return written
	}
	replace("duel")
	_, err := q.Claim(ctx, []Ticket{{UserID: userID, ID: "duel", MatchKey: "key"}})
	must(t, err)
	if replace("teams") {
		t.Fatal("a ticket was replaced while its match was being made")
	}
	d.run(`UPDATE douki_tickets SET claimed_at = ` + ago(2*ClaimTime))
	if !replace("teams") {
		t.Fatal("a dead node's claim still holds the ticket")
	}
	d.expect(`SELECT pool || match_key FROM douki_tickets`, "teams")
}
