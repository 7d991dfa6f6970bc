// Package report prints what the benchmarks measure: tables for the docs, and figures beside their targets.
package report

import (
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
)

// A Table has its heading in its first row.
type Table [][]any

// Add appends a row.
func (t *Table) Add(cells ...any) { *t = append(*t, cells) }

// String gives Markdown.
func (t Table) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for i, row := range t {
		for _, cell := range row {
			if value, ok := cell.(float64); ok {
				cell = Number(value)
			}
			_, _ = fmt.Fprintf(columns, "| %v\t", cell)
		}
		_, _ = fmt.Fprintln(columns, "|")
		if i == 0 {
			_, _ = fmt.Fprintln(columns, strings.Repeat("| ---\t", len(row))+"|")
		}
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	return text.String()
}

// A Figure is a ratio that was measured, and the most that it may be. A Limit of 0 is none.
type Figure struct {
	Name   string
	Ratios Series
	Limit  float64
}

func (f Figure) holds() bool { return f.Limit == 0 || f.Ratios.Median() <= f.Limit }

// Figures gives a table of the figures, and then a line for each that a script can read.
func Figures(figures []Figure) string {
	t := Table{{"Figure", "Ratio", "At most", "Verdict"}}
	var lines strings.Builder
	for _, f := range figures {
		limit, verdict := fmt.Sprint(f.Limit), "holds"
		if f.Limit == 0 {
			limit, verdict = "", "no target"
		} else if !f.holds() {
			verdict = "misses"
		}
		t.Add(f.Name, f.Ratios, limit, verdict)
		fmt.Fprintf(&lines, "figure %s %.4f\n", f.Name, f.Ratios.Median())
	}
	if err := Misses(figures); err != nil {
		return fmt.Sprintf("%v\n%v\n\n%s", t, err, &lines)
	}
	return fmt.Sprintf("%v\n%s", t, &lines)
}

// Misses names each figure that is over its limit. It is nil if all hold.
func Misses(figures []Figure) (err error) {
	for _, f := range figures {
		if !f.holds() {
			err = errors.Join(err, fmt.Errorf("%s is %s, over its limit of %g", f.Name, Number(f.Ratios.Median()), f.Limit))
		}
	}
	return err
}
