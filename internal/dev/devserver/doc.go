// Package devserver builds the pinned Nakama and the plugin, and runs them on loopback with a private
// PostgreSQL. It serves `make run`, the demo, the benchmarks and the tests, on Linux, inside a checkout.
package devserver
