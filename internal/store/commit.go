package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// commitGap is the least time between the starts of two commits. Under load it trades that much
	// latency for fewer, larger commits.
	commitGap = 5 * time.Millisecond
	// A record that finds the committer idle does not wait, unless it has busyWriters. The rest of the beat is then about to come, within beatSpread.
	busyWriters = 20
	beatSpread  = time.Millisecond
	// The pause after a failure doubles from minBackoff to maxBackoff.
	minBackoff = 20 * time.Millisecond
	maxBackoff = 500 * time.Millisecond
)

func (c *committer) run(ctx context.Context) {
	backoff := minBackoff
	for ctx.Err() == nil {
		seen, began := c.node.sight.Load(), time.Now()
		err := c.heal(ctx, seen)
		batch, postponed := c.gather(seen.Era)
		switch err = cmp.Or(err, c.serve(ctx, seen, batch)); {
		case err != nil:
			c.node.report(ctx, fmt.Errorf("saving matches, to be tried again: %w", err))
			sleep(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
		case len(batch) > 0:
			backoff = minBackoff
			sleep(ctx, commitGap-time.Since(began))
		case postponed:
			await(ctx, c.wake, pollInterval)
		default:
			await(ctx, c.wake, minKeptAge)
			c.awaitBeat(ctx)
		}
	}
}

// awaitBeat returns once records have stopped coming, so that the matches of one beat share one commit.
func (c *committer) awaitBeat(ctx context.Context) {
	for began, before := time.Now(), 0; time.Since(began) < commitGap; sleep(ctx, beatSpread) {
		c.mu.Lock()
		held, waiting := len(c.held), len(c.waiting)
		c.mu.Unlock()
		if held < busyWriters || waiting == before {
			return
		}
		before = waiting
	}
}

// serve commits a batch and tells its listeners.
func (c *committer) serve(ctx context.Context, seen *sight, batch []portion) error {
	portions := make([]*portion, 0, len(batch))
	for i := range batch {
		s := &batch[i]
		if err := s.writer.listResidents(ctx, seen.Mark, s.entries[0]); err != nil {
			return err
		}
		if s.trim(seen); s.needsDatabase() {
			portions = append(portions, s)
		} else {
			s.outcome = saved
		}
	}
	err := c.commit(ctx, seen.Mark, portions)
	for i := range batch {
		batch[i].settle()
	}
	c.advance(batch)
	for i := range batch {
		if s := &batch[i]; s.outcome == fenced || s.outcome == rejected {
			c.abandon(s.writer, s.err, s.outcome == rejected)
		}
	}
	return err
}

// commit sets the portions' outcomes. When the data is at fault, it halves the batch until it finds whose.
func (c *committer) commit(ctx context.Context, mark Mark, portions []*portion) error {
	if len(portions) == 0 {
		return nil
	}
	err := c.write(ctx, mark, portions)
	if !errors.Is(err, ErrBadData) {
		return err
	}
	if half := len(portions) / 2; half > 0 {
		if err := c.commit(ctx, mark, portions[:half]); err != nil {
			return err
		}
		return c.commit(ctx, mark, portions[half:])
	}
	s := portions[0]
	s.outcome, s.err = rejected, fmt.Errorf("saving match %s: %w", s.writer.key, err)
	c.node.options.OnError(s.err)
	return nil
}

// write runs one commit. Unless it fails, it sets every portion's outcome.
func (c *committer) write(ctx context.Context, mark Mark, portions []*portion) error {
	commit := Commit{Changes: make([]Change, len(portions)), CallTargets: c.node.options.CallTargets, Urgent: c.urgent}
	for i, s := range portions {
		s.describe(&commit.Changes[i])
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	began := time.Now()
	missed, err := c.node.tables.Write(ctx, mark, commit)
	if err != nil {
		return err
	}
	c.node.options.OnCommit(time.Since(began))

	for i, s := range portions {
		switch miss, wasMissed := missed[i]; {
		case !wasMissed:
			if s.outcome = saved; len(commit.Changes[i].Letters) > 0 {
				c.node.options.OnLetters()
			}
		case miss.Epoch != nil && *miss.Epoch != s.writer.epoch, miss.Epoch == nil && s.writer.hasRow:
			s.outcome, s.err = fenced, ErrFenced
		case miss.Early && !s.writer.mayWait():
			s.outcome, s.err = rejected, c.lose(s.writer, "no node still holds the journey of one of its characters, or mail that it took")
		}
	}
	return nil
}
