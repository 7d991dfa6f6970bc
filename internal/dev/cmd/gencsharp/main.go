// Command gencsharp writes the C# client's messages from the protocol's descriptors. Run it from the repository's root.
package main

import (
	"log"
	"os"
)

const (
	source = "wire/douki.proto"
	target = "client/csharp/Wire/Messages.g.cs"
)

func main() {
	proto, err := os.ReadFile(source)
	if err == nil {
		err = os.WriteFile(target, generate(readComments(string(proto))), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
