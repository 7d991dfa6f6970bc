package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheCommittedCodeIsCurrent(t *testing.T) {
	t.Chdir("../../../..")
	proto, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile(target)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(committed, generate(readComments(string(proto)))) {
		t.Errorf("%s is out of date: run make generate", target)
	}
}
