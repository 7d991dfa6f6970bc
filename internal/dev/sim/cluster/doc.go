// Package cluster puts the real Go client and the real referee worker, on their default options, into the simulator.
// Two virtual nodes run the real room behind Nakama's HTTP and socket protocols, in memory and in simulated time.
// It is all tests. A seed decides the config and the faults, but Go decides the order of goroutines.
package cluster
