package queue

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/pairing"
)

const (
	maxWishesBytes = 2048
	// usualFillWait is how long a match that could be larger is put off, unless its preset's fill_wait_ms says.
	usualFillWait = 3 * time.Second
)

// Request is the payload of douki_queue.
type Request struct {
	Pool
	Wishes
	PartySize int    `json:"party_size"`
	PartyCode string `json:"party_code"`
	// Ticket is from the last answer, if there was one.
	Ticket string `json:"ticket"`
	Leave  bool   `json:"leave"`
	// Pause keeps the ticket's place, and keeps it from being paired until the next call.
	Pause bool `json:"pause"`
}

// Pool is what all the players of a match have in common.
type Pool struct {
	Preset  string `json:"preset"`
	Version string `json:"version,omitempty"`
	Region  string `json:"region,omitempty"`
}

// Wishes narrow whom a ticket meets.
type Wishes struct {
	MinPlayers int            `json:"min_players,omitempty"`
	MaxPlayers int            `json:"max_players,omitempty"`
	Multiple   int            `json:"multiple,omitempty"`
	Query      string         `json:"query,omitempty"`
	Properties map[string]any `json:"properties,omitempty"`
}

var idForm = regexp.MustCompile(`^[0-9a-f]{0,32}$`)

func invalid(format string, args ...any) error {
	return failure.New(failure.InvalidArgument, format, args...)
}

// tidy gives each name its one spelling.
func (r *Request) tidy() error {
	r.Pool = Pool{parser.Fold(r.Preset), parser.Fold(r.Version), parser.Fold(r.Region)}
	r.PartyCode, r.Query = parser.Fold(r.PartyCode), strings.TrimSpace(r.Query)
	switch {
	case !idForm.MatchString(r.Ticket):
		return invalid("ticket: %.40q is not one that an answer gave", r.Ticket)
	case !idForm.MatchString(r.PartyCode):
		return invalid("party_code: %.40q is not one that a leader was given", r.PartyCode)
	case r.Preset == "" && !r.Leave && !r.Pause:
		return invalid("preset: missing; name the preset to queue for")
	}
	return nil
}

// write checks a request against its preset, and fills in the counts. Clients write requests, so those of a rated preset choose nothing.
func (q *Queue) write(r *Request) (c config.Match, err error) {
	if c, err = q.Preset(r.Pool); err != nil {
		return c, err
	}
	r.Version = c.Version
	if r.PartyCode != "" {
		r.Wishes, r.PartySize = Wishes{}, 0 // The leader's stand.
		return c, nil
	}
	if err := cmp.Or(r.checkRegion(c, q.Regions), r.checkWishes(c)); err != nil {
		return c, err
	}
	if err := r.narrow(c, q.IsOpen(c.Preset)); err != nil {
		return c, err
	}
	return c, r.checkParty(c)
}

func (r *Request) checkRegion(c config.Match, regions []string) error {
	const maxRegionBytes = 64
	switch {
	case r.Region == "" || slices.Contains(regions, r.Region):
	case len(regions) > 0:
		return invalid("region: %.40q is unknown; use one of %s", r.Region, strings.Join(regions, ", "))
	case c.Rating != "":
		return invalid("region: a rated preset takes only those in DOUKI_REGIONS, and this server has none")
	case len(r.Region) > maxRegionBytes:
		return invalid("region: it has %d bytes; the limit is %d", len(r.Region), maxRegionBytes)
	}
	return nil
}

func (r *Request) checkWishes(c config.Match) error {
	for name, value := range r.Properties {
		switch value.(type) {
		case string, float64:
		default:
			return invalid("properties: %.40q is neither a string nor a number", name)
		}
	}
	query, err := pairing.ParseQuery(r.Query)
	switch size := len(config.Encode(r.Wishes)); {
	case err != nil:
		return invalid("%v", err)
	case c.Rating != "" && len(query)+len(r.Properties) > 0:
		return invalid("query, properties: the preset %q is rated, so the server chooses who meets; leave them out", c.Preset)
	case size > maxWishesBytes:
		return invalid("query, properties: they take %d bytes; the limit is %d", size, maxWishesBytes)
	case min(r.MinPlayers, r.MaxPlayers, r.Multiple, r.PartySize) < 0 || r.MaxPlayers > 0 && r.MinPlayers > r.MaxPlayers:
		return invalid("min_players, max_players: %d to %d players is no range, or a count is negative", r.MinPlayers, r.MaxPlayers)
	}
	return nil
}

// narrow leaves the counts that both the request and the preset allow. Where there are none, an open preset stretches.
func (r *Request) narrow(c config.Match, isOpen bool) error {
	const mostStretched = 128
	least := min(max(2, c.MinPlayers), c.MaxPlayers)
	low, high := max(least, r.MinPlayers), min(c.MaxPlayers, cmp.Or(r.MaxPlayers, c.MaxPlayers))
	if low > high && isOpen && c.Rating == "" && r.MinPlayers >= 2 && r.MaxPlayers >= 2 && r.MaxPlayers <= mostStretched {
		low, high = r.MinPlayers, r.MaxPlayers
	}
	asked := r.Wishes
	r.MinPlayers, r.MaxPlayers = low, high
	some, all := false, true
	for players := min(low, least); players <= max(high, c.MaxPlayers); players++ {
		if players%max(1, c.Teams) == 0 {
			fits := low <= players && players <= high && players%max(1, r.Multiple) == 0
			some, all = some || fits, all && fits
		}
	}
	if !some || !all && c.Rating != "" {
		return invalid("min_players, max_players, multiple: the ticket has %d, %d and %d, and the preset %q takes %d to %d players in %d teams; leave them out",
			asked.MinPlayers, asked.MaxPlayers, asked.Multiple, c.Preset, least, c.MaxPlayers, c.Teams)
	}
	return nil
}

func (r *Request) checkParty(c config.Match) error {
	switch {
	case r.PartySize <= 1:
		r.PartySize = 0
	case c.Teams > 0 && r.PartySize > r.MaxPlayers/c.Teams:
		return invalid("party_size: a party of %d fits no team, since the preset %q has %d teams of at most %d", r.PartySize, c.Preset, c.Teams, r.MaxPlayers/c.Teams)
	case c.Teams < 2 && c.Rating != "":
		return invalid("party_size: a party of %d fits no team, since the preset %q rates sides of 1", r.PartySize, c.Preset)
	case r.PartySize > r.MaxPlayers:
		return invalid("party_size: a party of %d does not fit a match of at most %d", r.PartySize, r.MaxPlayers)
	}
	return nil
}

func rulesOf(c config.Match) pairing.Rules {
	return pairing.Rules{Teams: c.Teams, Rated: c.Rating != "", FillWait: cmp.Or(time.Duration(c.FillWaitMS)*time.Millisecond, usualFillWait)}
}
