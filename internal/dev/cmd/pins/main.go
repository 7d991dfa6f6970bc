// Command pins is `make pins`. It names every module that the plugin in a folder requires at another
// version than the pinned Nakama does.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/douki/douki/internal/dev/pins"
)

func main() {
	plugin := flag.String("plugin", ".", "the folder of the plugin's go.mod")
	server := flag.String("server", "tools/nakama", "the folder of the server's go.mod")
	flag.Parse()
	log.SetFlags(0)
	if err := pins.Check(context.Background(), *plugin, *server); err != nil {
		log.Fatal(err)
	}
}
