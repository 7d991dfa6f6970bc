// Package worker holds what a server says to a worker, the process that runs a game's rules in another language.
// docs/workers.md describes it. A game in Go needs none of this.
package worker
