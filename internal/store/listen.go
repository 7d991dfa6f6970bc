package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// The topics of notifications, besides the ids of requests that have been answered.
const (
	// Asked says that requests wait for this node.
	Asked      = "answer"
	pleaseBeat = "beat"
)

// Subscribe gives a channel that hears of a topic. A notification can be lost, so it only makes things quicker.
// A topic has one subscriber.
func (s *Store) Subscribe(topic string) (heard <-chan struct{}, cancel func()) {
	wake := make(chan struct{}, 1)
	s.subscribers.Store(topic, wake)
	return wake, func() { s.subscribers.Delete(topic) }
}

func (s *Store) notify(topic string) {
	if wake, found := s.subscribers.Load(topic); found {
		nudge(wake.(chan struct{}))
	}
}

func (s *Store) listen(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, beatInterval) {
		current, cancel := s.whileCurrent(ctx)
		if conn, err := pgx.ConnectConfig(current, s.config); err == nil {
			_, err = conn.Exec(current, "LISTEN "+pgx.Identifier{s.node}.Sanitize())
			for err == nil {
				err = s.hear(current, conn)
			}
			_ = conn.Close(current) // It has failed already.
		}
		cancel()
	}
}

func (s *Store) hear(ctx context.Context, conn *pgx.Conn) error {
	notification, err := conn.WaitForNotification(ctx)
	if err == nil {
		s.notify(notification.Payload)
	}
	return err
}

func nudge(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
