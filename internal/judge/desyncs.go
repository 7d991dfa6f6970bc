package judge

import "github.com/douki/douki/wire"

// The history rides in End, so these keep it within the smallest client's frame, also in JSON.
const (
	maxKeptDesyncs   = 32
	maxKeptChecksums = 1024
)

// history is a match's first desyncs. Later ones mostly follow from those.
type history struct {
	kept      []*wire.Desync
	checksums int
}

func (h *history) add(desync *wire.Desync) {
	if len(h.kept) < maxKeptDesyncs && h.checksums+len(desync.Checksums) <= maxKeptChecksums {
		h.kept, h.checksums = append(h.kept, desync), h.checksums+len(desync.Checksums)
	}
}
