package store

import (
	"context"
	"fmt"
	"time"
)

const (
	// TicketLife is how long a ticket keeps its place while nobody asks after it.
	TicketLife = time.Minute
	// A ticket is paired only while it has been asked after within heardTime. That is noted every half of it.
	heardTime = 6 * time.Second
	// ClaimTime is how long tickets wait for a node to make their match.
	ClaimTime = 15 * time.Second
	// A dodger's cooldown doubles from the first to the longest, and starts again after a day with none.
	firstCooldown   = 30 * time.Second
	longestCooldown = 30 * time.Minute
)

func ago(d time.Duration) string { return fmt.Sprintf(`now() - interval '%g seconds'`, d.Seconds()) }

// isWaiting is SQL for a row of douki_tickets that has no match, and none on the way.
var isWaiting = `(match_key = '' OR outcome IS NULL AND claimed_at < ` + ago(ClaimTime) + `)`

// Tickets are the statements about the queue.
type Tickets struct{ pools *pools }

// Tickets gives them.
func (s *Store) Tickets() Tickets { return Tickets{s.pools} }

// Ticket is a user's one place in the queue.
type Ticket struct {
	UserID, Username, ID string
	// Pool is the same for tickets that may meet. Request is the rest of what was asked for.
	Pool, Request string
	// Party is the code that its members share. Only the leader has its PartySize.
	Party     string
	PartySize int
	Skill     float64
	WaitedSec float64
	// MatchKey is set once a node has claimed the ticket, and Outcome once that has made the match or failed to.
	MatchKey string
	Outcome  []byte
}

const ticketColumns = `user_id, username, ticket, pool, request, party, party_size, skill, extract(epoch FROM now() - since)::float8, match_key, outcome`

func ticketFields(t *Ticket) []any {
	return []any{&t.UserID, &t.Username, &t.ID, &t.Pool, &t.Request, &t.Party, &t.PartySize, &t.Skill, &t.WaitedSec, &t.MatchKey, &t.Outcome}
}

// Find gives a user's ticket and those of a party, unless they have lapsed. One that a node claimed and never concluded waits again.
func (q Tickets) Find(ctx context.Context, userID, party string) ([]Ticket, error) {
	const isFound = `(user_id = $1 OR party = $2 AND party <> '')`
	release := `UPDATE douki_tickets SET match_key = '' WHERE user_id IN (
    SELECT user_id FROM douki_tickets WHERE ` + isFound + ` AND match_key <> '' AND ` + isWaiting + ` FOR UPDATE SKIP LOCKED)`
	if err := run(ctx, q.pools.peers, release, userID, party); err != nil {
		return nil, err
	}
	query := `SELECT ` + ticketColumns + ` FROM douki_tickets WHERE ` + isFound + ` AND (match_key <> '' OR heard_at > ` + ago(TicketLife) + `)`
	return collect(ctx, q.pools.peers, ticketFields, query, userID, party)
}

// Cooldown gives how long a user may not queue.
func (q Tickets) Cooldown(ctx context.Context, userID string) (seconds float64, _ error) {
	const query = `SELECT coalesce((SELECT extract(epoch FROM until - now())::float8 FROM douki_dodges WHERE user_id = $1), 0)`
	err := q.pools.peers.QueryRowContext(ctx, query, userID).Scan(&seconds)
	return seconds, err
}

// Put replaces a user's ticket, unless that has been claimed for another match than the one given. Its skill is theirs on the ladder,
// if they have one there. It is not paired until it is asked after, so a call that arrives after its caller has left does no harm.
func (q Tickets) Put(ctx context.Context, t Ticket, ladder, replacedMatch string) (written bool, _ error) {
	put := `
INSERT INTO douki_tickets AS t (user_id, username, ticket, pool, request, party, party_size, skill, since, heard_at)
VALUES ($1::text, coalesce((SELECT username FROM users WHERE id = $1::text::uuid), ''), $2, $3, $4, $5, $6,
    coalesce((SELECT mu FROM douki_ratings WHERE user_id = $1::text AND ladder = $8), $7), now() - make_interval(secs => $9), ` + ago(heardTime) + `)
ON CONFLICT (user_id) DO UPDATE SET (username, ticket, pool, request, party, party_size, skill, since, heard_at, match_key, outcome) =
    (excluded.username, $2, $3, $4, $5, $6, excluded.skill, excluded.since, excluded.heard_at, '', NULL)
WHERE t.match_key IN ('', $10)`
	rows, err := exec(ctx, q.pools.peers, statementTimeout, put, t.UserID, t.ID, t.Pool, t.Request, t.Party, t.PartySize, t.Skill, ladder, t.WaitedSec, replacedMatch)
	return rows > 0, err
}

// Leave deletes a user's ticket, unless it has a match. An id that is not empty must be the ticket's.
func (q Tickets) Leave(ctx context.Context, userID, id string) error {
	return run(ctx, q.pools.peers, `DELETE FROM douki_tickets WHERE user_id = $1 AND $2 IN ('', ticket) AND `+isWaiting, userID, id)
}

// Pause keeps a user's ticket from being paired until it is next asked after.
func (q Tickets) Pause(ctx context.Context, userID, id string) error {
	return run(ctx, q.pools.peers, `UPDATE douki_tickets SET heard_at = least(heard_at, `+ago(heardTime)+`) WHERE user_id = $1 AND ticket = $2`, userID, id)
}

// Progress is how a ticket stands.
type Progress struct {
	UserID, ID, Pool string
	WaitedSec        float64
	Outcome          []byte
	// Leaderless is set if its party's leader has gone.
	Leaderless bool
}

// Ask notes that some users are still there, and gives how their tickets stand.
func (q Tickets) Ask(ctx context.Context, userIDs []string) ([]Progress, error) {
	query := `
WITH own AS (
    SELECT t.* FROM unnest($1::text[]) AS asked(user_id) JOIN douki_tickets t USING (user_id)
), heard AS (
    UPDATE douki_tickets SET heard_at = now() WHERE user_id IN (
        SELECT t.user_id FROM own JOIN douki_tickets t USING (user_id) WHERE own.heard_at < ` + ago(heardTime/2) + ` FOR UPDATE OF t SKIP LOCKED)
)
SELECT user_id, ticket, pool, extract(epoch FROM now() - since)::float8, outcome, party <> '' AND party_size = 0 AND match_key = '' AND NOT EXISTS (
    SELECT FROM douki_tickets l WHERE l.party = own.party AND l.party <> '' AND party_size > 0 AND match_key = '' AND heard_at > ` + ago(TicketLife) + ` OFFSET 0)
FROM own`
	fields := func(p *Progress) []any {
		return []any{&p.UserID, &p.ID, &p.Pool, &p.WaitedSec, &p.Outcome, &p.Leaderless}
	}
	return collect(ctx, q.pools.peers, fields, query, userIDs)
}

// Crowds counts those who wait in each pool.
func (q Tickets) Crowds(ctx context.Context) (map[string]int, error) {
	type crowd struct {
		pool  string
		count int
	}
	query := `SELECT pool, count(*) FROM douki_tickets WHERE match_key = '' AND heard_at > ` + ago(2*heardTime) + ` GROUP BY pool`
	rows, err := collect(ctx, q.pools.peers, func(c *crowd) []any { return []any{&c.pool, &c.count} }, query)
	crowds := make(map[string]int, len(rows))
	for _, c := range rows {
		crowds[c.pool] = c.count
	}
	return crowds, err
}

// Waiting gives the tickets that may be paired, oldest first.
func (q Tickets) Waiting(ctx context.Context) ([]Ticket, error) {
	return collect(ctx, q.pools.peers, ticketFields, `SELECT `+ticketColumns+` FROM douki_tickets WHERE `+isWaiting+` AND heard_at > `+ago(heardTime)+` ORDER BY since, user_id`)
}

// Claim takes the tickets of each match, given by their MatchKey, if all of them still wait. It gives the keys of those matches.
func (q Tickets) Claim(ctx context.Context, tickets []Ticket) (keys []string, _ error) {
	claim := `
WITH wanted AS (
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) AS w(user_id, ticket, key)
), held AS MATERIALIZED (
    SELECT user_id FROM wanted JOIN douki_tickets t USING (user_id, ticket) WHERE ` + isWaiting + ` FOR UPDATE OF t SKIP LOCKED
), whole AS (
    SELECT key FROM wanted LEFT JOIN held USING (user_id) GROUP BY key HAVING count(*) = count(held.user_id)
), claimed AS (
    UPDATE douki_tickets t SET match_key = key, claimed_at = now() FROM wanted JOIN whole USING (key) WHERE t.user_id = wanted.user_id
)
TABLE whole`
	var userIDs, ids []string
	for _, t := range tickets {
		userIDs, ids, keys = append(userIDs, t.UserID), append(ids, t.ID), append(keys, t.MatchKey)
	}
	return collect(ctx, q.pools.peers, func(key *string) []any { return []any{key} }, claim, userIDs, ids, keys)
}

// Conclude gives an outcome to some users whose tickets were claimed for a match. The match's other tickets wait again.
func (q Tickets) Conclude(ctx context.Context, key string, userIDs []string, outcome []byte) error {
	const conclude = `
UPDATE douki_tickets SET outcome = CASE WHEN user_id = ANY ($2) THEN $3::bytea END, match_key = CASE WHEN user_id = ANY ($2) THEN match_key ELSE '' END
WHERE match_key = $1 AND match_key <> ''`
	return run(ctx, q.pools.peers, conclude, key, userIDs, outcome)
}

// Dodge settles a lobby that was cancelled: the dodgers get a cooldown, and the others' tickets wait again, as old as they were.
// Nobody is blamed for a match that no ticket was told of. It is safe to repeat.
func (q Tickets) Dodge(ctx context.Context, key string, dodgers []string) error {
	dodge := `
WITH receipt AS (
    INSERT INTO douki_settlements (key) VALUES ($1) ON CONFLICT DO NOTHING RETURNING key
), dodgers AS (
    SELECT id::text AS user_id FROM users, receipt
    WHERE id = ANY ($2::text[]::uuid[]) AND EXISTS (SELECT FROM douki_tickets WHERE match_key = $1 AND match_key <> '' AND outcome IS NOT NULL)
), barred AS (
    INSERT INTO douki_dodges AS d (user_id, until) SELECT user_id, now() + make_interval(secs => $3) FROM dodgers ORDER BY 1
    ON CONFLICT (user_id) DO UPDATE SET times = d.times + 1, until = now() + make_interval(secs => least($3 * 2 ^ least(d.times, 16), $4))
), dropped AS (
    DELETE FROM douki_tickets WHERE user_id IN (TABLE dodgers)
)
UPDATE douki_tickets SET match_key = '', outcome = NULL, heard_at = ` + ago(heardTime) + `
WHERE match_key = $1 AND match_key <> '' AND user_id NOT IN (TABLE dodgers)`
	return run(ctx, q.pools.work, dodge, key, dodgers, firstCooldown.Seconds(), longestCooldown.Seconds())
}

// A receipt outlives its match by a day at least, which is as long as a node may write an ending again.
var sweepRankedStatement = `
WITH tickets AS (DELETE FROM douki_tickets WHERE heard_at < ` + ago(10*TicketLife) + `),
    dodges AS (DELETE FROM douki_dodges WHERE until < ` + ago(24*time.Hour) + `)
DELETE FROM douki_settlements s WHERE key IN (
    SELECT key FROM douki_settlements s WHERE settled_at < ` + ago(endingAge) + ` - make_interval(secs => $1)
        AND NOT EXISTS (SELECT FROM douki_end_calls c WHERE c.key = s.key) LIMIT 100000)`
