package devserver

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const reportInterval = 5 * time.Second

// A report turns the output of go build -v into a line of progress every few seconds.
type report struct {
	stop func()

	mu       sync.Mutex
	partial  string
	packages int
	modules  int
	other    []string
}

func startReport(out io.Writer, title string) *report {
	if out == nil {
		return &report{stop: func() {}}
	}
	_, _ = fmt.Fprintf(out, "Building %s\n", title)
	var printer sync.WaitGroup
	done := make(chan struct{})
	r := &report{stop: func() { close(done); printer.Wait() }}
	printer.Go(func() {
		for elapsed := reportInterval; ; elapsed += reportInterval {
			select {
			case <-done:
				return
			case <-time.After(reportInterval):
			}
			r.mu.Lock()
			_, _ = fmt.Fprintf(out, "  %v: %d modules fetched, %d packages compiled\n", elapsed, r.modules, r.packages)
			r.mu.Unlock()
		}
	})
	return r
}

func (r *report) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines := strings.Split(r.partial+string(data), "\n")
	r.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		switch {
		case strings.HasPrefix(line, "go: downloading "):
			r.modules++
		case !strings.Contains(line, " "):
			r.packages++
		default:
			r.other = append(r.other, line)
		}
	}
	return len(data), nil
}

// complaints is all that the compiler printed besides its progress.
func (r *report) complaints() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.other, "\n")
}
