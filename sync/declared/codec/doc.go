// Package codec is what the Go code of `douki generate` stands on. A game has no need of it.
//
// Go, TypeScript and C# write the same bytes, and agree on which are malformed. docs/state-format.md has the rules.
package codec
