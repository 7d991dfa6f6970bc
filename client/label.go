package client

import "encoding/json"

func isDurable(label string) bool {
	var match struct {
		Durable bool `json:"durable"`
	}
	return json.Unmarshal([]byte(label), &match) == nil && match.Durable
}
