package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

func (s *session) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.Out, format, args...) }

func (s *session) step(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Progress, format+"\n", args...)
}

// table is printed as Markdown, ready for the docs. Its first row is the heading.
type table [][]any

func (t *table) add(cells ...any) { *t = append(*t, cells) }

func (s *session) printTable(title string, t table) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	for i, row := range t {
		for _, cell := range row {
			if value, ok := cell.(float64); ok {
				cell = number(value)
			}
			_, _ = fmt.Fprintf(columns, "| %v\t", cell)
		}
		_, _ = fmt.Fprintln(columns, "|")
		if i == 0 {
			_, _ = fmt.Fprintln(columns, strings.Repeat("| ---\t", len(row))+"|")
		}
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	s.printf("\n%s\n\n%s", title, text.String())
}

// figure is a target that was measured.
type figure struct {
	target
	ratios series
}

func (f figure) holds() bool { return f.ratios.median() <= f.limit }

func (s *session) measured() (figures []figure) {
	for _, t := range targets {
		if ratios := s.figures[t.name]; ratios != nil {
			figures = append(figures, figure{t, ratios})
		}
	}
	return figures
}

func (s *session) printFigures() {
	figures := s.measured()
	if len(figures) == 0 {
		return
	}
	t := table{{"Figure", "Ratio", "At most", "Verdict"}}
	var missed []string
	for _, f := range figures {
		verdict := "holds"
		if !f.holds() {
			verdict, missed = "misses", append(missed, f.name)
		}
		t.add(f.name, f.ratios, fmt.Sprint(f.limit), verdict)
	}
	s.printTable("Figures", t)
	if len(missed) > 0 {
		s.printf("\nOver their target: %s.\n", strings.Join(missed, ", "))
	}
	s.printf("\n")
	for _, f := range figures {
		s.printf("figure %s %.4f\n", f.name, f.ratios.median())
	}
}

func (s *session) writeChart() error {
	if s.Chart == "" || len(s.measured()) == 0 {
		return nil
	}
	s.step("The chart is in %s", s.Chart)
	return save(s.Chart, []byte(chart(s.measured())))
}

func save(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
