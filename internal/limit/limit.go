// Package limit is a token bucket for the core, which passes the time in and keeps one word for each party.
package limit

import "time"

// Rate allows Burst things at once, and one more for each Interval that passes.
type Rate struct {
	Burst    int
	Interval time.Duration
}

// Bucket is how much of a Rate one party has used: the time at which all of it is back.
type Bucket time.Duration

// Take uses one token, and reports whether there was one.
func (b *Bucket) Take(rate Rate, now time.Duration) bool {
	full := max(time.Duration(*b), now) + rate.Interval
	if full-now > time.Duration(rate.Burst)*rate.Interval {
		return false
	}
	*b = Bucket(full)
	return true
}

// IsFull reports whether the bucket is as good as new, and so can be forgotten.
func (b Bucket) IsFull(now time.Duration) bool { return time.Duration(b) <= now }

// Owe uses tokens for what has been done already, and may leave the bucket in debt.
func (b *Bucket) Owe(rate Rate, tokens int, now time.Duration) {
	*b = Bucket(max(time.Duration(*b), now) + time.Duration(tokens)*rate.Interval)
}

// Wait is how long it takes until the bucket holds so many tokens.
func (b Bucket) Wait(rate Rate, tokens int, now time.Duration) time.Duration {
	return max(0, time.Duration(b)-now-time.Duration(rate.Burst-tokens)*rate.Interval)
}
