package parser

import (
	"bytes"
	"encoding/json"
	"maps"
)

// Schema gives a JSON Schema of a config's clean form, for editors. Parse takes more spellings than it does,
// and checks what it cannot: the rules between settings, and the label's size.
func Schema() ([]byte, error) {
	properties := map[string]schema{"": {}}
	for _, s := range table {
		property := maps.Clone(s.schema)
		property["description"] = s.about
		property["type"] = []any{property["type"], "null"}
		if names, ok := property["enum"].([]string); ok {
			property["enum"] = orNull(names)
		}
		if isSection(s.path()) {
			properties[s.name] = schema{}
			property["properties"], property["additionalProperties"] = properties[s.name], false
		}
		if s.path() == "preset" {
			property["examples"] = BuiltinPresets().Names()
		}
		properties[s.section][s.name] = property
	}
	for _, name := range labelKeys {
		properties[""][name] = schema{"description": "Part of a published label; ignored."}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(schema{
		"$schema":              "https://json-schema.org/draft/2020-12/schema",
		"title":                "Douki match config",
		"description":          "A JSON merge patch over a preset.",
		"type":                 "object",
		"properties":           properties[""],
		"additionalProperties": false,
	})
	return text.Bytes(), err
}

func orNull(names []string) []any {
	var values []any
	for _, name := range names {
		values = append(values, name)
	}
	return append(values, nil)
}
