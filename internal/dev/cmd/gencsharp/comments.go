package main

import (
	"regexp"
	"strings"
)

var (
	messageLine = regexp.MustCompile(`^message (\w+)`)
	fieldLine   = regexp.MustCompile(`(\w+) = \d+;`)
)

// readComments gives the comment above each "Message" and "Message.field", which compiled descriptors lack.
func readComments(proto string) map[string]string {
	comments := map[string]string{}
	var message string
	var above []string
	for line := range strings.Lines(proto) {
		line = strings.TrimSpace(line)
		if text, is := strings.CutPrefix(line, "// "); is {
			above = append(above, text)
			continue
		}
		if found := messageLine.FindStringSubmatch(line); found != nil {
			message = found[1]
			comments[message] = strings.Join(above, " ")
		} else if found := fieldLine.FindStringSubmatch(line); found != nil {
			comments[message+"."+found[1]] = strings.Join(above, " ")
		}
		above = nil
	}
	return comments
}
