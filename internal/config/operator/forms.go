package operator

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/douki/douki/internal/config/parser"
)

const (
	day = 24 * time.Hour

	// A period outside these stops start-up.
	minPeriod = time.Second
	maxPeriod = 36500 * day
)

// unquote trims a value, and drops the quotes that a shell would have removed from NAME="value".
func unquote(value string) string {
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return strings.TrimSpace(value[1:last])
	}
	return value
}

func parseSwitch(text string) (bool, error) {
	if text == "0" || text == "1" {
		return text == "1", nil
	}
	return parser.Bool(text)
}

// parseMegabytes reads "64" or "64 MB", and gives bytes.
func parseMegabytes(text string, most int) (int, error) {
	megabytes, err := parser.Whole(strings.TrimSuffix(parser.Fold(text), "mb"), 1, most)
	return megabytes * megabyte, err
}

var (
	periodTerm  = regexp.MustCompile(`(\d+(?:\.\d+)?)\s*([a-z]+)\s*`)
	periodUnits = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
)

// parsePeriod reads "168h", "7d", "7 days" or "1d 12h". time.ParseDuration knows no days.
func parsePeriod(text string) (time.Duration, error) {
	var total float64
	wellFormed := periodTerm.ReplaceAllString(parser.Fold(text), "") == ""
	for _, term := range periodTerm.FindAllStringSubmatch(parser.Fold(text), -1) {
		count, err := strconv.ParseFloat(term[1], 64)
		unit, known := periodUnits[term[2]]
		wellFormed = wellFormed && known && err == nil
		total += count * float64(unit)
	}
	if !wellFormed || total < float64(minPeriod) || total > float64(maxPeriod) {
		return 0, fmt.Errorf("%s is not a period from 1s to %dd; write it with a unit, as in 7d, 168h or 90m", parser.Quote(text), maxPeriod/day)
	}
	return time.Duration(total), nil
}

// hostOf checks that an address is host:port, and gives the host, which may be empty.
func hostOf(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err == nil && !strings.ContainsAny(host, " /") {
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
			return host, nil
		}
	}
	return "", fmt.Errorf("%s is not host:port with a port from 1 to 65535, as in 192.0.2.1:7352 or [::1]:7352", parser.Quote(address))
}

func checkPublic(address string) error {
	host, err := hostOf(address)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return fmt.Errorf("players cannot send to %s; give the name or address at which they reach this server", parser.Quote(address))
	}
	return err
}

// checkCallTarget keeps a URL out of its error, since one may hold a password.
func checkCallTarget(target string) error {
	if !strings.Contains(target, "://") {
		if strings.ContainsAny(target, " /?#") {
			return fmt.Errorf("%s is not an RPC's id; a URL begins with https:// or http://", parser.Quote(target))
		}
		return nil
	}
	if u, err := url.Parse(target); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("not a URL such as https://example.com/match-ended")
	}
	return nil
}
