package main

import "testing"

func TestTheDemoFailsIfChecksumsDiffer(t *testing.T) {
	if same, differing := compare([]uint32{7, 7, 7}), compare([]uint32{7, 7, 8}); same != nil || differing == nil {
		t.Errorf("equal checksums gave %v, and differing ones %v", same, differing)
	}
}
