// Package logbook is telemetry that a test can read back.
package logbook

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/douki/douki/internal/telemetry"
)

// Book keeps warnings, errors and gauges. Its zero value is empty.
type Book struct {
	mu     sync.Mutex
	text   strings.Builder
	gauges map[string]int
}

// Info keeps nothing.
func (b *Book) Info(string, ...any) {}

// Warn keeps a line.
func (b *Book) Warn(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fmt.Fprintf(&b.text, format+"\n", args...)
}

// Error keeps a line.
func (b *Book) Error(format string, args ...any) { b.Warn(format, args...) }

// With drops the fields.
func (b *Book) With(telemetry.Fields) telemetry.Log { return b }

// String gives all the lines.
func (b *Book) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Has reports whether any line has this in it.
func (b *Book) Has(part string) bool { return strings.Contains(b.String(), part) }

// Count keeps nothing.
func (b *Book) Count(string, int) {}

// Time keeps nothing.
func (b *Book) Time(string, time.Duration) {}

// Gauge keeps the latest value.
func (b *Book) Gauge(name string, value int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gauges == nil {
		b.gauges = map[string]int{}
	}
	b.gauges[name] = value
}

// Gauged gives that value.
func (b *Book) Gauged(name string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.gauges[name]
}
