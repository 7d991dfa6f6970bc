//go:build !amd64 && !arm64

package prefetch

func lines(_, _ uintptr) {}
