// Package vectors holds the test vectors of the determinism kit, and runs them in Go on this
// machine, in Go on arm64, and in C#. The TypeScript tests read the same file.
package vectors
