// Package operator reads the DOUKI_ settings of a node.
package operator

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/tiled"
)

// Settings are the operator's, from Nakama's runtime.env.
type Settings struct {
	// Development allows Nakama's published keys, on a server that only this machine can reach.
	// Isolated says that something else sees to that, such as a container's network.
	Development, Isolated bool

	AnyClientConfig bool // Clients' configs go to Parse, not ParseRestricted.
	Matchmaker      bool
	FloodGuard      bool
	Playground      bool
	Presets         parser.Presets
	Maps            tiled.Maps
	// ClientPresets are those that clients may name. Nil leaves it to CheckOpen.
	ClientPresets []string
	// Queue is "on", "off", or "" for on unless a matchmaker hook would be bypassed.
	Queue           string
	Regions         []string
	OnEnd           string // An RPC's id, or a URL.
	OnEndSecret     string
	UDPListen       string // Host and port; both addresses are empty when UDP is off.
	UDPPublic       string
	WebTransport    WebTransport
	PublicURL       string // Where clients reach this node, or "".
	ReplayRetention time.Duration
	MaxLogBytes     int // Of one match's turns.
	MatchesPerUser  int // Live matches that one user may have created.
	// MatchesPerMinute is the rate at which one user may get new matches.
	MatchesPerMinute int
	// NodeMatches and NodeLogBytes are the budgets past which the node makes no new match.
	NodeMatches  int
	NodeLogBytes int
	// UserDiskBytes is what one user may store in a day.
	UserDiskBytes int
}

// WebTransport is all empty when that path is off.
type WebTransport struct {
	Listen, Public    string // Host and port.
	CertFile, KeyFile string // Both are empty when the node makes its own certificates.
}

func (w WebTransport) check() error {
	switch {
	case (w.Listen == "") != (w.Public == ""):
		return errors.New("DOUKI_WEBTRANSPORT_LISTEN, DOUKI_WEBTRANSPORT_PUBLIC: only one is set; set both for WebTransport, or neither")
	case (w.CertFile == "") != (w.KeyFile == ""):
		return errors.New("DOUKI_WEBTRANSPORT_CERT, DOUKI_WEBTRANSPORT_KEY: only one is set; set both for your own certificate, or neither")
	case w.CertFile != "" && w.Listen == "":
		return errors.New("DOUKI_WEBTRANSPORT_CERT: WebTransport is off; set DOUKI_WEBTRANSPORT_LISTEN and DOUKI_WEBTRANSPORT_PUBLIC too")
	}
	return nil
}

const (
	envPrefix = "DOUKI_"
	megabyte  = 1 << 20

	// A larger value stops start-up.
	maxLogMB     = 2047
	maxNodeLogMB = 1 << 20
	maxMatches   = 1_000_000
)

// table reads each operator setting from a value that is trimmed and not empty.
var table = map[string]func(s *Settings, value string) error{
	"DOUKI_CLIENT_CONFIG": func(s *Settings, value string) error {
		choice, err := parser.Choice(value, "presets", "any")
		s.AnyClientConfig = choice == "any"
		return err
	},
	"DOUKI_CLIENT_PRESETS": func(s *Settings, value string) error {
		s.ClientPresets = []string{}
		for name := range strings.SplitSeq(value, ",") {
			if name = parser.Fold(name); name != "" && parser.Fold(value) != "none" {
				s.ClientPresets = append(s.ClientPresets, name)
			}
		}
		return nil
	},
	"DOUKI_QUEUE": func(s *Settings, value string) (err error) {
		s.Queue, err = parser.Choice(value, "on", "off")
		return err
	},
	"DOUKI_REGIONS": func(s *Settings, value string) error {
		for name := range strings.SplitSeq(value, ",") {
			if name = parser.Fold(name); name != "" {
				s.Regions = append(s.Regions, name)
			}
		}
		return nil
	},
	"DOUKI_ON_END": func(s *Settings, value string) error {
		s.OnEnd = value
		return checkCallTarget(value)
	},
	"DOUKI_ON_END_SECRET": func(s *Settings, value string) error {
		s.OnEndSecret = value
		return nil
	},
	"DOUKI_HOOKS": (*Settings).setHooks,
	"DOUKI_PRESETS": func(s *Settings, value string) (err error) {
		s.Presets, err = parser.LoadPresets(value)
		return err
	},
	"DOUKI_MAPS": func(s *Settings, value string) (err error) {
		s.Maps, err = tiled.Load(value)
		return err
	},
	"DOUKI_UDP_LISTEN": func(s *Settings, value string) error {
		s.UDPListen = value
		_, err := hostOf(value)
		return err
	},
	"DOUKI_UDP_PUBLIC": func(s *Settings, value string) error {
		s.UDPPublic = value
		return checkPublic(value)
	},
	"DOUKI_WEBTRANSPORT_LISTEN": func(s *Settings, value string) error {
		s.WebTransport.Listen = value
		_, err := hostOf(value)
		return err
	},
	"DOUKI_WEBTRANSPORT_PUBLIC": func(s *Settings, value string) error {
		s.WebTransport.Public = value
		return checkPublic(value)
	},
	"DOUKI_WEBTRANSPORT_CERT": func(s *Settings, value string) error {
		s.WebTransport.CertFile = value
		return nil
	},
	"DOUKI_WEBTRANSPORT_KEY": func(s *Settings, value string) error {
		s.WebTransport.KeyFile = value
		return nil
	},
	"DOUKI_PUBLIC_URL": func(s *Settings, value string) error {
		u, err := url.Parse(strings.TrimRight(value, "/"))
		if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.Path+u.RawQuery+u.Fragment != "" || u.User != nil {
			return fmt.Errorf("%s is not an address such as https://node1.example.com:7350, with no path", parser.Quote(value))
		}
		s.PublicURL = u.String()
		return nil
	},
	"DOUKI_PLAYGROUND": func(s *Settings, value string) (err error) {
		s.Playground, err = parseSwitch(value)
		return err
	},
	"DOUKI_DEVELOPMENT": func(s *Settings, value string) error {
		on, err := parseSwitch(value)
		if s.Isolated = parser.Spells(value, "isolated"); err != nil && !s.Isolated {
			return fmt.Errorf("%s is not a choice; use true, false or isolated", parser.Quote(value))
		}
		s.Development = on || s.Isolated
		return nil
	},
	"DOUKI_REPLAY_RETENTION": func(s *Settings, value string) (err error) {
		s.ReplayRetention, err = parsePeriod(value)
		return err
	},
	"DOUKI_MAX_LOG_MB": func(s *Settings, value string) (err error) {
		s.MaxLogBytes, err = parseMegabytes(value, maxLogMB)
		return err
	},
	"DOUKI_MATCHES_PER_USER": func(s *Settings, value string) (err error) {
		s.MatchesPerUser, err = parser.Whole(value, 1, maxMatches)
		return err
	},
	"DOUKI_MATCHES_PER_MINUTE": func(s *Settings, value string) (err error) {
		s.MatchesPerMinute, err = parser.Whole(value, 1, maxMatches)
		return err
	},
	"DOUKI_NODE_MATCHES": func(s *Settings, value string) (err error) {
		s.NodeMatches, err = parser.Whole(value, 1, maxMatches)
		return err
	},
	"DOUKI_USER_DISK_MB": func(s *Settings, value string) (err error) {
		s.UserDiskBytes, err = parseMegabytes(value, maxNodeLogMB)
		return err
	},
	"DOUKI_NODE_LOG_MB": func(s *Settings, value string) (err error) {
		s.NodeLogBytes, err = parseMegabytes(value, maxNodeLogMB)
		return err
	},
}

// Load reads the DOUKI_ names of env, and the presets file if one is named. An empty value is the same as none.
// An error names the setting at fault; an unknown DOUKI_ name is one too, since it is most likely a typing mistake.
func Load(env map[string]string) (Settings, error) {
	s := Settings{
		ReplayRetention: 7 * day, MaxLogBytes: 64 * megabyte,
		MatchesPerUser: 100, MatchesPerMinute: 30, NodeMatches: 4000, NodeLogBytes: 2048 * megabyte, UserDiskBytes: 1024 * megabyte,
	}
	seen := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(env)) {
		name := strings.ToUpper(strings.TrimSpace(key))
		switch {
		case !strings.HasPrefix(name, envPrefix):
			continue
		case seen[name]:
			return Settings{}, fmt.Errorf("%s: given twice; remove one", name)
		}
		seen[name] = true
		if err := s.set(name, env[key]); err != nil {
			return Settings{}, err
		}
	}
	if (s.UDPListen == "") != (s.UDPPublic == "") {
		return Settings{}, errors.New("DOUKI_UDP_LISTEN, DOUKI_UDP_PUBLIC: only one is set; set both for UDP, or neither")
	}
	if err := s.WebTransport.check(); err != nil {
		return Settings{}, err
	}
	var err error
	if s.Presets, err = s.Presets.WithMaps(s.Maps.Bounds()); err != nil {
		return Settings{}, fmt.Errorf("DOUKI_PRESETS: %w", err)
	}
	mapOf := s.Presets.Maps()
	for _, preset := range slices.Sorted(maps.Keys(mapOf)) {
		if _, err := s.Maps.Find(mapOf[preset]); err != nil {
			return Settings{}, fmt.Errorf("DOUKI_PRESETS: preset %q: world.map: %w", preset, err)
		}
	}
	for i, name := range s.ClientPresets {
		switch known, slash := s.Presets.Names(), strings.LastIndex(name, "/"); {
		case slices.Contains(known, name):
		case slash >= 0: // Its game may not be published yet.
			s.ClientPresets[i] = name[slash+1:]
		default:
			return Settings{}, fmt.Errorf("DOUKI_CLIENT_PRESETS: %s is not a preset; the nearest is %q. Write a published game's as GAME/PRESET", parser.Quote(name), parser.Nearest(name, known))
		}
	}
	return s, nil
}

// Names lists the settings in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// Check gives the error that Load would for one setting, whatever the others are.
func Check(name, value string) error { return new(Settings).set(name, value) }

func (s *Settings) set(name, value string) error {
	read, known := table[name]
	if !known {
		return fmt.Errorf("%s is not a setting; the nearest is %s", parser.Quote(name), parser.Nearest(name, Names()))
	}
	if value = unquote(value); value != "" {
		if err := read(s, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Settings) setHooks(list string) error {
	for _, hook := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		switch {
		case parser.Spells(hook, "matchmaker"):
			s.Matchmaker = true
		case parser.Spells(hook, "flood_guard"):
			s.FloodGuard = true
		case parser.Fold(list) != "none":
			return fmt.Errorf("%s is not a hook; use matchmaker, flood_guard, or both with a comma between", parser.Quote(hook))
		}
	}
	return nil
}
