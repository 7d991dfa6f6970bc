// Package cluster runs whole nodes in simulated time: the real api, cluster, hosts, sockets, rules, end calls and store,
// with the real Go client and referee worker on their default options. Only Nakama, the network and PostgreSQL are stand-ins.
// It is all tests, which docs/simulator.md describes.
package cluster
