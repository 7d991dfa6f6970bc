// Command gencsharp writes the C# client's messages from the protocol. Run it from the repository's root.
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
	text, err := messages()
	if err == nil {
		err = os.WriteFile(target, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
