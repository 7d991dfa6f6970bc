// Command genworker writes the TypeScript and C# workers' messages. Run it from the repository's root.
//
// They are made as a game's are, since that codec is several times quicker than the one for the client's protocol.
package main

import (
	"bytes"
	"errors"
	"log"
	"os"

	"github.com/douki/douki/internal/generate"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/internal/schema/compile"
)

const source = "wire/worker/worker.proto"

func main() {
	if err := write(); err != nil {
		log.Fatal(err)
	}
}

func write() error {
	proto, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	s, err := compile.File(source, proto)
	if err != nil {
		return err
	}
	return errors.Join(writeTypeScript(s), writeCSharp(s))
}

func writeTypeScript(s *schema.Schema) error {
	text, err := generate.TypeScript(s)
	if err != nil {
		return err
	}
	text, _, _ = bytes.Cut(text, []byte("\n/** The parts that"))
	text = bytes.Replace(text, []byte(`douki from "douki"`), []byte(`declared from "../declared/index.js"`), 1)
	return os.WriteFile("client/js/src/rules/worker_pb.ts", bytes.ReplaceAll(text, []byte("douki.declared."), []byte("declared.")), 0o644)
}

func writeCSharp(s *schema.Schema) error {
	text, err := generate.CSharp(s, generate.CSharpOptions{Protocol: true})
	if err != nil {
		return err
	}
	return os.WriteFile("client/csharp/Rules~/Wire.g.cs", bytes.ReplaceAll(text, []byte("\n    public "), []byte("\n    internal ")), 0o644)
}
