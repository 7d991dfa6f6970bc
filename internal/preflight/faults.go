package preflight

import (
	"fmt"
	"slices"
	"strings"
)

// Faults are the settings that keep a node from starting.
type Faults []fault

type fault struct {
	name string
	// value would do. It is empty for a secret, which must not come from a log.
	value string
	why   string
}

func (f *Faults) add(name, value, why string) { *f = append(*f, fault{name, value, why}) }

// Error is one line, for the log.
func (f Faults) Error() string {
	changes := make([]string, len(f))
	for i, fault := range f {
		changes[i] = fmt.Sprintf("%s (%s)", strings.TrimSuffix(fault.name+": "+fault.value, ": "), fault.why)
	}
	return "change these in Nakama's config: " + strings.Join(changes, "; ")
}

// Advice is for a person to read. Its lines can be pasted into a config, which those of a JSON log cannot.
func (f Faults) Advice() string {
	var lines, secrets []string
	for _, fault := range f {
		if fault.value == "" {
			secrets = append(secrets, fault.name)
			continue
		}
		line := fmt.Sprintf("%s: %s # %s", fault.name, fault.value, fault.why)
		at := len(lines)
		if section, name, nested := strings.Cut(fault.name, "."); nested {
			at, line = after(&lines, section+":"), fmt.Sprintf("  %s: %s # %s", name, fault.value, fault.why)
			if name == "env" {
				at, line = after(&lines, "  env:"), fmt.Sprintf("    - %s # %s", fault.value, fault.why)
			}
		}
		lines = slices.Insert(lines, at, line)
	}
	advice := "\nDouki cannot start safely on these settings.\n"
	if len(lines) > 0 {
		advice += "Put these lines in Nakama's config:\n\n" + strings.Join(lines, "\n") + "\n\n"
	}
	if len(secrets) > 0 {
		advice += "These are Nakama's published defaults. Give each a secret of your own: " + strings.Join(secrets, ", ") + ".\n"
	}
	return advice + "`douki config production` writes a whole config for real players, and local.yml is one for development.\n\n"
}

// after gives the place below a heading, which it adds if it is missing.
func after(lines *[]string, heading string) int {
	if !slices.Contains(*lines, heading) {
		*lines = append(*lines, heading)
	}
	return slices.Index(*lines, heading) + 1
}
