package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
)

// patience is how much longer than planned a round may take.
const patience = 2 * time.Minute

// compare plays a round under each kind of loss, and prints the results.
func compare(ctx context.Context, p plan, l link, nakamaPID string) error {
	pid, err := strconv.Atoi(nakamaPID)
	if err != nil {
		return err
	}
	if p.onlyHandover {
		return handOver(ctx, p, &l)
	}
	var rounds []round
	for _, how := range []loss{noLoss, fivePercent, tenPercent, bursts} {
		fmt.Fprintf(os.Stderr, "Playing for %d s with a loss of %s\n", p.seconds, how.name)
		r, err := play(ctx, p, &l, how, pid)
		if err != nil {
			return fmt.Errorf("with a loss of %s: %w", how.name, err)
		}
		rounds = append(rounds, r)
	}
	fmt.Fprintf(os.Stderr, "Playing for %d s in Chromium with a loss of %s\n", p.seconds, tenPercent.name)
	inBrowser, err := playInBrowser(ctx, p, &l, tenPercent, pid)
	if err != nil {
		return fmt.Errorf("in Chromium: %w", err)
	}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return err
	}
	congestion, _ := proc.SysctlStrings("net.ipv4.tcp_congestion_control") // An old kernel has none in a namespace.
	fmt.Printf("\nFrom sending an input to receiving its turn, at %d turns a second on a 50 ms round trip.\n", turnsPerSecond)
	fmt.Printf("TCP_NODELAY is confirmed at both ends of every socket. TCP's congestion control: %s\n\n", strings.Join(congestion, " "))
	return errors.Join(printRounds(os.Stdout, rounds, inBrowser), handOver(ctx, p, &l))
}

// play starts new matches on a clean link, and measures them once the loss has begun.
func play(ctx context.Context, p plan, l *link, how loss, nakamaPID int) (round, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.seconds)*time.Second+patience)
	defer cancel()
	if err := l.impose(ctx, noLoss); err != nil {
		return round{}, err
	}
	tables := make([]table, p.matches)
	var opening errgroup.Group
	for i := range tables {
		defer tables[i].close()
		opening.Go(func() error { return tables[i].open(ctx) })
		time.Sleep(time.Second / turnsPerSecond / time.Duration(p.matches)) // Their ticks should not coincide.
	}
	if err := opening.Wait(); err != nil {
		return round{}, err
	}
	sockets := 4 * p.matches // Each player has Nakama's, and one has Douki's too.
	if err := errors.Join(confirmNoDelay(sockets, nakamaPID), confirmNoDelay(sockets, os.Getpid()), l.impose(ctx, how)); err != nil {
		return round{}, err
	}
	if err := exchange(ctx, tables, p.seconds*turnsPerSecond); err != nil {
		return round{}, err
	}
	counters, err := l.counters(ctx)
	return summarize(how, tables, counters), err
}

func exchange(ctx context.Context, tables []table, inputs int) error {
	epoch := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for i := range tables {
		for _, p := range tables[i].players() {
			group.Go(func() error { return p.receive(ctx, inputs, epoch) })
		}
		group.Go(func() error {
			time.Sleep(time.Second / turnsPerSecond * time.Duration(i) / time.Duration(len(tables)))
			return tables[i].send(ctx, inputs, epoch)
		})
	}
	return group.Wait()
}
