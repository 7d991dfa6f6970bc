package store

import "testing"

// What the tests in package store_test, which can import the twin, need of the harness.
var (
	SpanOf     = spanOf
	Joined     = joined
	Eventually = eventually
)

// NewPostgres gives the Tables of an empty schema, and a function that takes a backup and gives the one that restores it.
func NewPostgres(t *testing.T) (_ Tables, backUp func() (restore func())) {
	d := newDatabase(t)
	must(t, migrate(t.Context(), d.DB))
	p, err := openPools(t.Context(), d.DB)
	must(t, err)
	t.Cleanup(p.close)
	return statements{p, func() {}}, d.backUp
}
