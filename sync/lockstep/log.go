package lockstep

// A log grows by pages, because one doubling slice would copy hours of turns and waste up to half.
const pageBytes = 16 << 10

const positionBytes = 8

// Log holds every turn of a match, each as a wire.Turn in protobuf.
// Nothing in it is written twice, so a copy has the turns so far, and another goroutine may read it.
type Log struct {
	full   [][]byte
	page   []byte     // The one that is being filled.
	starts []position // Of turn n at n-1.
	bytes  int
}

type position struct{ page, offset uint32 }

// Last is the latest turn, or 0.
func (l *Log) Last() Turn { return Turn(len(l.starts)) }

// Bytes is the size of the turns and of their index.
func (l *Log) Bytes() int { return l.bytes }

// At returns a turn from 1 to Last. The bytes never change, and must not be changed.
func (l *Log) At(turn Turn) []byte {
	start := l.starts[turn-1]
	page := l.page
	if int(start.page) < len(l.full) {
		page = l.full[start.page]
	}
	end := len(page)
	if turn < l.Last() && l.starts[turn].page == start.page {
		end = int(l.starts[turn].offset)
	}
	return page[start.offset:end:end]
}

func (l *Log) append(turn []byte) {
	if len(l.page)+len(turn) > cap(l.page) {
		l.full, l.page = append(l.full, l.page), make([]byte, 0, max(pageBytes, len(turn)))
	}
	l.starts = append(l.starts, position{uint32(len(l.full)), uint32(len(l.page))})
	l.page = append(l.page, turn...)
	l.bytes += len(turn) + positionBytes
}
