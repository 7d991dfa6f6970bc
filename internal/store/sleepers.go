package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/douki/douki/internal/journal"
)

// Sleeper is a durable zone that no node runs.
type Sleeper struct {
	Zone   string    `json:"zone"`
	Key    string    `json:"key"`
	Preset string    `json:"preset"`
	Since  time.Time `json:"since"`
	// Characters counts those who live there.
	Characters int `json:"characters"`
}

var isAsleep = isLastingZone + ` AND (owner IS NULL OR owner = ANY (` + deadNodes + `))`

// labelOf is SQL for a match's label. PostgreSQL cannot read JSON that has a NUL, which a tag may.
const labelOf = `replace(label, '\u0000', '\u0020')::json`

// Sleepers counts them, and lists those that went to sleep last.
func (s *Store) Sleepers(ctx context.Context, limit int) (latest []Sleeper, count int, err error) {
	return sleepers(ctx, s.pools, Search{}, limit)
}

func sleepers(ctx context.Context, p *pools, s Search, limit int) (latest []Sleeper, count int, err error) {
	query := `
SELECT zone, key, coalesce(` + labelOf + ` ->> 'preset', ''), since, (SELECT count(*) FROM douki_characters c WHERE c.zone = m.zone), total
FROM (SELECT zone, key, label, since, count(*) OVER () AS total FROM douki_matches WHERE ` + isAsleep + `
    AND (starts_with(zone, $2) OR starts_with(key, $2) OR strpos(label, '"preset":"' || $2) > 0 OR zone = (SELECT zone FROM douki_characters WHERE user_id = $3))
    ORDER BY since DESC, zone LIMIT $1) AS m
ORDER BY since DESC, zone`
	fields := func(z *Sleeper) []any { return []any{&z.Zone, &z.Key, &z.Preset, &z.Since, &z.Characters, &count} }
	latest, err = collect(ctx, p.reads, fields, query, limit, s.Text, s.UserID)
	return latest, count, err
}

// DueZones gives the keys of some sleeping zones that have new mail, or have slept for their expire_sec.
// That is the zone's own if it has one, and else its preset's as given. If the preset is gone, it is the one that the zone last ran with.
func (s *Store) DueZones(ctx context.Context, expireSec map[string]int, limit int) ([]string, error) {
	query := `
WITH asleep AS NOT MATERIALIZED (
    SELECT key, zone, label, expire_sec, CASE WHEN owner IS NULL THEN since ELSE (SELECT alive_at FROM douki_nodes WHERE id = owner) END AS since
    FROM douki_matches WHERE ` + isAsleep + `
)
SELECT key FROM (
    SELECT z.key FROM douki_end_calls c JOIN asleep z ON z.zone = substr(c.address, 6)
    WHERE c.address >= 'zone:' AND c.address < 'zone;' AND c.made_at > z.since - interval '3 seconds'
    UNION
    SELECT key FROM asleep WHERE CASE WHEN expire_sec IS NOT NULL OR 0 < ANY ($2::bigint[]) OR strpos(label, '"expire_sec"') > 0 THEN
        since < now() - make_interval(secs => nullif(coalesce(
            expire_sec, ($2::bigint[])[array_position($1::text[], ` + labelOf + ` ->> 'preset')], (` + labelOf + ` ->> 'expire_sec')::bigint), 0)) END
) AS due ORDER BY random() LIMIT $3`
	presets, seconds := slices.Sorted(maps.Keys(expireSec)), []int64{}
	for _, preset := range presets {
		seconds = append(seconds, int64(expireSec[preset]))
	}
	if !s.isSteady(s.sight.Load()) || !s.mayJudgeOthers() {
		return nil, nil
	}
	keys, err := collect(ctx, s.reads, func(key *string) []any { return []any{key} }, query, append([]string{}, presets...), seconds, limit)
	if err != nil {
		return nil, fmt.Errorf("looking for zones to wake: %w", err)
	}
	return keys, nil
}

// SampleZones gives the durable zone that ran last of each preset, game and map.
func (s *Store) SampleZones(ctx context.Context, limit int) ([]journal.Saved, error) {
	const query = `
SELECT state, world, patch FROM douki_matches WHERE key IN (
    SELECT DISTINCT ON (l ->> 'preset', l ->> 'game', l -> 'world' ->> 'map') key
    FROM (SELECT key, since, world IS NULL AS blank, ` + labelOf + ` AS l FROM douki_matches WHERE ` + isLastingZone + ` OFFSET 0) AS z
    ORDER BY l ->> 'preset', l ->> 'game', l -> 'world' ->> 'map', blank, since DESC
) ORDER BY zone LIMIT $1`
	return collect(ctx, s.reads, func(z *journal.Saved) []any { return []any{&z.State, &z.World, &z.Patch} }, query, limit)
}
