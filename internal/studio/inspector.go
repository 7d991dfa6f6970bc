package studio

import "strings"

// Inspector is the address of the node's. It signs in by itself if the key is the one that Nakama publishes, and else keeps that secret.
func (n Node) Inspector() string {
	address := strings.TrimSuffix(n.URL, "/") + "/douki/inspector/"
	if n.HTTPKey == "defaulthttpkey" {
		return strings.Replace(address, "://", "://operator:"+n.HTTPKey+"@", 1)
	}
	return address
}
