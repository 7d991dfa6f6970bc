package bench

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/douki/douki/internal/dev/report"
)

func (s *session) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.Out, format, args...) }

func (s *session) step(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Progress, format+"\n", args...)
}

func (s *session) printTable(title string, t report.Table) { s.printf("\n%s\n\n%v", title, t) }

func (s *session) measured() (figures []report.Figure) {
	for _, t := range targets {
		if ratios := s.figures[t.name]; ratios != nil {
			figures = append(figures, report.Figure{Name: t.name, Ratios: ratios, Limit: t.limit})
		}
	}
	return figures
}

func (s *session) printFigures() {
	if figures := s.measured(); len(figures) > 0 {
		s.printf("\nFigures\n\n%s", report.Figures(figures))
	}
}

func (s *session) writeChart() error {
	if s.Chart == "" || len(s.measured()) == 0 {
		return nil
	}
	s.step("The chart is in %s", s.Chart)
	return save(s.Chart, []byte(report.Chart(s.measured())))
}

func save(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
