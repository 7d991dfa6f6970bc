package docs

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	reported = regexp.MustCompile(`\b(Count|MetricsCounterAdd|add|Gauge|Time)\("(douki_\w+)"`)
	queried  = regexp.MustCompile(`(rate\()?\$\{prefix\}(\w+)\{([^}]*)\}`)
	kinds    = map[string]string{"Count": "counter", "MetricsCounterAdd": "counter", "add": "counter", "Gauge": "gauge", "Time": "timer"}
)

// reportedMetrics gives the kind of each, from the plugin's source. A server would show a counter only once it had risen.
func reportedMetrics(t *testing.T) map[string]string {
	metrics := map[string]string{}
	for _, root := range []string{"../internal", "../match"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "../internal/dev/") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, call := range reported.FindAllStringSubmatch(string(source), -1) {
				metrics[call[2]] = kinds[call[1]]
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return metrics
}

func TestTheDashboardShowsEveryMetricAndNoOther(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	text, err := os.ReadFile("grafana.json")
	if err == nil {
		err = json.Unmarshal(text, &dashboard)
	}
	if err != nil {
		t.Fatal(err)
	}
	metrics, shown := reportedMetrics(t), map[string]bool{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			uses := queried.FindAllStringSubmatch(target.Expr, -1)
			if len(uses) == 0 || len(uses) != strings.Count(target.Expr, "douki_") {
				t.Errorf("%s: %s does not name its metrics by the prefix and the node", panel.Title, target.Expr)
			}
			for _, use := range uses {
				name, kind := use[2], "gauge"
				if use[1] != "" {
					kind = "counter"
				} else if strings.Contains(use[3], "quantile") {
					kind = "timer"
				}
				if shown[name] = true; metrics[name] != kind {
					t.Errorf("%s: the plugin reports no %s called %s", panel.Title, kind, name)
				}
			}
		}
	}
	for name := range metrics {
		if !shown[name] {
			t.Errorf("no panel shows %s", name)
		}
	}
}
