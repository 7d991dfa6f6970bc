package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// commitGap is the least time between the starts of two commits. Under load it trades that much
	// latency for fewer, larger commits; a record that finds the committer idle does not wait.
	commitGap = 5 * time.Millisecond
	// The pause after a failure doubles from minBackoff to maxBackoff.
	minBackoff = 20 * time.Millisecond
	maxBackoff = 500 * time.Millisecond
)

func (c *committer) run(ctx context.Context) {
	backoff := minBackoff
	for ctx.Err() == nil {
		batch := c.gather()
		if len(batch) == 0 {
			select {
			case <-c.wake:
			case <-ctx.Done():
			}
			continue
		}
		began := time.Now()
		if err := c.serve(ctx, batch); err != nil && ctx.Err() == nil {
			c.store.options.OnError(fmt.Errorf("saving %d matches, to be tried again: %w", len(batch), err))
			sleep(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
			continue
		}
		backoff = minBackoff
		sleep(ctx, commitGap-time.Since(began))
	}
}

// serve commits a batch and tells its listeners.
func (c *committer) serve(ctx context.Context, batch []portion) error {
	portions := make([]*portion, 0, len(batch))
	for i := range batch {
		s := &batch[i]
		if s.trim(); s.needsDatabase() {
			portions = append(portions, s)
		} else {
			s.outcome = saved
		}
	}
	err := c.commit(ctx, portions)
	for i := range batch {
		batch[i].settle()
	}
	c.advance(batch)
	return err
}

// commit sets the portions' outcomes. When the data is at fault, it halves the batch until it finds whose.
func (c *committer) commit(ctx context.Context, portions []*portion) error {
	if len(portions) == 0 {
		return nil
	}
	err := c.write(ctx, portions)
	if !blamesData(err) {
		return err
	}
	if half := len(portions) / 2; half > 0 {
		if err := c.commit(ctx, portions[:half]); err != nil {
			return err
		}
		return c.commit(ctx, portions[half:])
	}
	s := portions[0]
	s.outcome, s.err = rejected, fmt.Errorf("the database rejects a record of match %s: %w", s.writer.key, err)
	c.store.options.OnError(s.err)
	return nil
}

// blamesData reports whether the statement's values caused err, so that trying again cannot help.
func blamesData(err error) bool {
	var answer interface{ SQLState() string }
	if !errors.As(err, &answer) || len(answer.SQLState()) < 2 {
		return false
	}
	// PostgreSQL's classes for bad data, a broken constraint and a value past a limit.
	return slices.Contains([]string{"22", "23", "54"}, answer.SQLState()[:2])
}
