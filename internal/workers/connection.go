package workers

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/host"
	"github.com/douki/douki/wire/worker"
)

const (
	// silenceLimit is how long a worker may take over one message, while another could have its matches. It breaks a call off after a second itself.
	silenceLimit = 3 * time.Second
	// maxBatch bounds the exchanges of one message, and so how long the first waits for the last.
	maxBatch = 128
	// A worker with gatherFrom matches gets a beat's exchanges in one message, since waking it costs as much as twenty of them.
	// A beat is over once every match has sent one, or none has for gatherGap.
	gatherFrom, gatherGap, maxGather = 16, time.Millisecond, 4 * time.Millisecond
	exchangesField                   = 2 // Of ToWorker.
)

var errSilent = errors.New("it has not answered for " + silenceLimit.String())

// Socket carries whole messages. Close may be called from any goroutine, and ends a Read.
type Socket interface {
	Read() ([]byte, error)
	Write([]byte) error
	Close() error
}

// connection is one worker. It has one batch of exchanges in hand at a time, so a busy one gets fewer and larger messages,
// and it is known which matches it had when it was lost.
type connection struct {
	version  *Version
	socket   Socket
	requests requests
	wake     chan struct{}

	load   atomic.Int32
	silent atomic.Bool

	mu       sync.Mutex
	lines    map[uint32]*line // Nil once the worker is lost.
	lastID   uint32
	queued   []queued
	encoded  []byte           // The exchanges that are queued, each as a ToWorker of its own.
	next     *worker.ToWorker // But for its exchanges.
	fault    error            // Of an exchange that cannot be encoded.
	inHand   map[uint32]bool
	handedAt time.Time
}

type queued struct {
	match uint32
	size  int
	alone bool
	at    time.Time
}

// line is a host.Line.
type line struct {
	*connection
	id       uint32
	employer host.Employer
}

func newConnection(v *Version, socket Socket) *connection {
	c := &connection{
		version: v, socket: socket, wake: make(chan struct{}, 1),
		lines: map[uint32]*line{}, next: new(worker.ToWorker), inHand: map[uint32]bool{},
	}
	c.requests.init(c)
	return c
}

// burden puts a worker that is silent last.
func (c *connection) burden() int {
	if c.silent.Load() {
		return 1 << 30
	}
	return int(c.load.Load())
}

// open gives nil if the worker has just been lost.
func (c *connection) open(employer host.Employer) host.Line {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lines == nil {
		return nil
	}
	c.lastID++
	c.load.Add(1)
	c.lines[c.lastID] = &line{c, c.lastID, employer}
	return c.lines[c.lastID]
}

// change edits what is to be sent.
func (c *connection) change(edit func()) {
	c.mu.Lock()
	edit()
	c.mu.Unlock()
	c.rouse()
}

func (c *connection) rouse() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (l *line) Send(e *worker.Exchange, alone bool) {
	e.Match = l.id
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue(e, alone); len(l.queued) == 1 || l.isGathered() || l.fault != nil {
		l.rouse()
	}
}

// queue needs the lock.
func (c *connection) queue(e *worker.Exchange, alone bool) {
	header := protowire.AppendVarint(protowire.AppendTag(c.encoded, exchangesField, protowire.BytesType), uint64(proto.Size(e)))
	encoded, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(header, e)
	if err != nil {
		c.fault = err
		return
	}
	c.encoded, c.queued = encoded, append(c.queued, queued{e.Match, len(encoded) - len(c.encoded), alone, time.Now()})
}

func (c *connection) isGathered() bool {
	return len(c.lines) < gatherFrom || len(c.queued) >= min(len(c.lines), maxBatch)
}

func (l *line) Tell(notice string) {
	l.change(func() { l.next.Notices = append(l.next.Notices, strings.ToValidUTF8(notice, "?")) })
}

func (l *line) IsCrowded() bool {
	idlest := l.version.idlest()
	return idlest != nil && l.burden() > idlest.burden()+1
}

func (l *line) Close() {
	l.change(func() {
		if l.lines[l.id] != nil {
			delete(l.lines, l.id)
			l.load.Add(-1)
			l.next.Forget = append(l.next.Forget, l.id)
		}
	})
}

// gathering is how much longer the next batch should wait for the rest of its beat.
func (c *connection) gathering() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inHand) > 0 || len(c.queued) == 0 || c.isGathered() {
		return 0
	}
	return min(gatherGap-time.Since(c.queued[len(c.queued)-1].at), maxGather-time.Since(c.queued[0].at))
}

// take appends the next message, if there is one. Messages that are put end to end read as one.
func (c *connection) take(to []byte) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fault != nil {
		return nil, c.fault
	}
	m, count, size := c.next, 0, 0
	for len(c.inHand) == 0 && count < min(len(c.queued), maxBatch) && (count == 0 || !c.queued[0].alone && !c.queued[count].alone) {
		count++
	}
	for _, q := range c.queued[:count] {
		size, c.inHand[q.match] = size+q.size, true
	}
	if count > 0 {
		c.handedAt = time.Now()
	}
	to = append(to, c.encoded[:size]...)
	c.queued, c.encoded = slices.Delete(c.queued, 0, count), c.encoded[:copy(c.encoded, c.encoded[size:])]
	var later []uint32
	if len(c.queued) > 0 { // A match's last exchange may be among them.
		later, m.Forget = m.Forget, nil
	}
	c.next = &worker.ToWorker{Forget: later}
	return proto.MarshalOptions{}.MarshalAppend(to, m)
}

// write sends until done is closed.
func (c *connection) write(done <-chan struct{}) (err error) {
	gathered := time.NewTimer(0)
	defer gathered.Stop()
	for message := []byte(nil); err == nil; {
		select {
		case <-done:
			return nil
		case <-c.wake:
			gathered.Stop()
		case <-gathered.C:
		}
		if left := c.gathering(); left > 0 {
			gathered.Reset(left)
		} else if message, err = c.take(message[:0]); err == nil && len(message) > 0 {
			err = c.socket.Write(message)
		}
	}
	return err
}

// watch gives an error for a worker that is silent while another is not. The only one may be at a breakpoint, and its matches lose nothing by waiting.
func (c *connection) watch(done <-chan struct{}) error {
	ticker := time.NewTicker(silenceLimit / 10)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		c.mu.Lock()
		isSilent := len(c.inHand) > 0 && time.Since(c.handedAt) > silenceLimit
		c.silent.Store(isSilent)
		c.mu.Unlock()
		if other := c.version.idlest(); isSilent && (other != nil && !other.silent.Load() || c.version.Successor() != nil) {
			return errSilent
		}
	}
}

func (c *connection) read(<-chan struct{}) error {
	for {
		data, err := c.socket.Read()
		if err != nil {
			return err
		}
		m := new(worker.FromWorker)
		if err := proto.Unmarshal(data, m); err != nil {
			return err
		}
		c.hear(m.Results)
		c.requests.hear(m)
	}
}

func (c *connection) hear(results []*worker.Result) {
	if len(results) == 0 {
		return
	}
	c.change(func() {
		c.silent.Store(false)
		for _, result := range results {
			if l := c.lines[result.Match]; l != nil && c.inHand[l.id] {
				l.employer.Hear(l, result)
			}
			delete(c.inHand, result.Match)
		}
	})
}

// run serves the worker, and gives the reason for which it was lost.
func (c *connection) run() error {
	tasks := []func(<-chan struct{}) error{c.read, c.write, c.watch}
	done, ends := make(chan struct{}), make(chan error, len(tasks))
	for _, task := range tasks {
		go func() { ends <- task(done) }()
	}
	err := <-ends
	close(done)
	_ = c.socket.Close() // It is of no more use either way.
	return err
}

// lose tells the matches. The worker must be out of its version's list by then.
func (c *connection) lose() {
	c.requests.fail()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.lines {
		go l.employer.Lose(l, c.inHand[l.id])
	}
	c.lines, c.queued, c.encoded = nil, nil, nil
}
