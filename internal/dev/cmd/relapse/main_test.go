package main

import "testing"

func TestEachRelapseStillFitsTheCode(t *testing.T) {
	for _, r := range relapses {
		if _, err := r.source("../../../.."); err != nil {
			t.Error(err)
		}
	}
}
