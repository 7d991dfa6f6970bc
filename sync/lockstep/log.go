package lockstep

// A log grows by pages, because one doubling slice would copy hours of turns and waste up to half.
const pageBytes = 16 << 10

const positionBytes = 8

// Log holds every turn of a match, each as a wire.Turn in protobuf.
type Log struct {
	pages  [][]byte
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
	page := l.pages[start.page]
	end := len(page)
	if turn < l.Last() && l.starts[turn].page == start.page {
		end = int(l.starts[turn].offset)
	}
	return page[start.offset:end:end]
}

func (l *Log) append(turn []byte) {
	last := len(l.pages) - 1
	if last < 0 || len(l.pages[last])+len(turn) > cap(l.pages[last]) {
		l.pages = append(l.pages, make([]byte, 0, max(pageBytes, len(turn))))
		last++
	}
	l.starts = append(l.starts, position{uint32(last), uint32(len(l.pages[last]))})
	l.pages[last] = append(l.pages[last], turn...)
	l.bytes += len(turn) + positionBytes
}
