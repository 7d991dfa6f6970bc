package declared

import "github.com/douki/douki/internal/schema"

// Schema is a game.proto, as generated code embeds it.
type Schema = schema.Schema

// Type is one message of a Schema.
type Type = schema.Message

// Message is a pointer to a generated struct.
type Message = schema.Value

// MustLoad is for generated code. It panics on a descriptor that douki generate did not write.
func MustLoad(descriptor string) *Schema {
	s, err := schema.Load([]byte(descriptor))
	if err != nil {
		panic(err)
	}
	return s
}
