package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheCommittedCodeIsCurrent(t *testing.T) {
	t.Chdir("../../../..")
	current, err := messages()
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile(target)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(committed, current) {
		t.Errorf("%s is out of date: run make generate", target)
	}
}
