package parser

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxYAMLValues bounds what a file's aliases expand to. A file with more is refused.
const maxYAMLValues = 200_000

// readYAML reads the one document of UTF-8 text that is not empty. With none, the result is null.
func readYAML(text []byte) (node, error) {
	var (
		decoder = yaml.NewDecoder(bytes.NewReader(text))
		reader  yamlReader
		result  node
	)
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return result, nil
		} else if err != nil {
			return node{}, fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		root, err := reader.value(document.Content[0], "", 1)
		switch {
		case err != nil:
			return node{}, err
		case result.kind == kindNull:
			result = root
		case root.kind != kindNull:
			return node{}, fmt.Errorf("line %d starts a second YAML document; remove the ---", document.Line)
		}
	}
}

type yamlReader struct{ values int }

func (r *yamlReader) value(y *yaml.Node, path string, depth int) (node, error) {
	if r.values++; r.values > maxYAMLValues {
		return node{}, fmt.Errorf("it holds more than %d values, with its aliases written out", maxYAMLValues)
	}
	switch {
	case y.Kind == yaml.AliasNode:
		return r.value(y.Alias, path, depth)
	case y.Kind == yaml.ScalarNode:
		return yamlScalar(y), nil
	case depth > maxDepthLevels:
		return node{}, tooDeep(path)
	case y.Kind == yaml.SequenceNode:
		return r.list(y, path, depth)
	default:
		return r.object(y, path, depth)
	}
}

func yamlScalar(y *yaml.Node) node {
	switch y.ShortTag() {
	case "!!null":
		return node{kind: kindNull}
	case "!!bool":
		return node{kind: kindBool, text: y.Value}
	case "!!int", "!!float":
		return node{kind: kindNumber, text: strings.ReplaceAll(y.Value, "_", "")}
	default:
		return node{kind: kindString, text: y.Value, bare: y.Style == 0}
	}
}

func (r *yamlReader) list(y *yaml.Node, path string, depth int) (node, error) {
	list := node{kind: kindList}
	for _, child := range y.Content {
		item, err := r.value(child, path, depth+1)
		if err != nil {
			return node{}, err
		}
		list.items = append(list.items, item)
	}
	return list, nil
}

func (r *yamlReader) object(y *yaml.Node, path string, depth int) (node, error) {
	object := node{kind: kindObject}
	var merged []node
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return node{}, fmt.Errorf("line %d: a key must be plain text", key.Line)
		}
		value, err := r.value(pair[1], join(path, clip(key.Value)), depth+1)
		switch {
		case err != nil:
			return node{}, err
		case key.ShortTag() != "!!merge":
			object.members = append(object.members, member{key.Value, value})
		case value.kind == kindList:
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	return withMerged(object, merged, y.Line)
}

// withMerged applies YAML's `<<` key: an object's own keys win, and then the earliest source.
func withMerged(object node, sources []node, line int) (node, error) {
	taken := map[string]bool{}
	for _, own := range object.members {
		taken[own.key] = true
	}
	for _, source := range sources {
		if source.kind != kindObject {
			return node{}, fmt.Errorf("line %d: << takes an object or a list of objects", line)
		}
		for _, m := range source.members {
			if !taken[m.key] {
				taken[m.key] = true
				object.members = append(object.members, m)
			}
		}
	}
	return object, nil
}
