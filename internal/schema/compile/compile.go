// Package compile reads a game.proto. It stands apart from package schema so that the plugin, which needs only
// descriptors, does not link a compiler.
package compile

import (
	"context"
	_ "embed" // For douki/game.proto.
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/douki/douki/internal/schema"
)

// Options is the text of douki/game.proto.
//
//go:embed douki/game.proto
var Options string

const (
	gamePath       = "game.proto"
	optionsPath    = "douki/game.proto"
	emptyPath      = "google/protobuf/empty.proto"
	descriptorPath = "google/protobuf/descriptor.proto"

	maxSourceBytes = 1 << 20
)

// File compiles a game's declaration. Each error begins with the path, a line and a column. The path is used for nothing else.
func File(path string, source []byte) (*schema.Schema, error) {
	if len(source) > maxSourceBytes {
		return nil, placed(path, fmt.Errorf("the file has %d bytes; at most %d fit", len(source), maxSourceBytes))
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), source)
	if err != nil {
		return nil, placed(path, err)
	}
	var s *schema.Schema
	set, err := descriptors(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err == nil {
		s, err = schema.Load(set)
	}
	if err != nil {
		return nil, placed(path, err)
	}
	return s, nil
}

func placed(path string, err error) error {
	mistake := &schema.Error{Text: err.Error()}
	if syntax, ok := errors.AsType[reporter.ErrorWithPos](err); ok {
		mistake = &schema.Error{Line: syntax.GetPosition().Line, Column: syntax.GetPosition().Col, Text: syntax.Unwrap().Error()}
	} else if ours, ok := errors.AsType[*schema.Error](err); ok {
		mistake = ours
	}
	mistake.File, mistake.Line, mistake.Column = path, max(mistake.Line, 1), max(mistake.Column, 1)
	return mistake
}

// descriptors gives a FileDescriptorSet that needs no other file, with the game's own last.
func descriptors(text string) ([]byte, error) {
	sources := protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if source, found := map[string]string{gamePath: text, optionsPath: Options}[path]; found {
			return protocompile.SearchResult{Source: strings.NewReader(source)}, nil
		}
		return protocompile.SearchResult{}, errImport(path)
	})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(sources), SourceInfoMode: protocompile.SourceInfoStandard}
	files, err := compiler.Compile(context.Background(), gamePath)
	if err != nil {
		return nil, err
	}
	game, set := files[0], new(descriptorpb.FileDescriptorSet)
	for i := range game.Imports().Len() {
		file := protodesc.ToFileDescriptorProto(game.Imports().Get(i))
		if path := file.GetName(); path != optionsPath && path != emptyPath {
			const fieldDependency = 3
			at := game.SourceLocations().ByPath([]int32{fieldDependency, int32(i)})
			return nil, &schema.Error{Line: at.StartLine + 1, Column: at.StartColumn + 1, Text: errImport(path).Error()}
		}
		file.Extension, file.EnumType, file.Options, file.SourceCodeInfo = nil, nil, nil, nil
		file.Dependency = slices.DeleteFunc(file.Dependency, func(path string) bool { return path == descriptorPath })
		set.File = append(set.File, file)
	}
	set.File = append(set.File, protodesc.ToFileDescriptorProto(game))
	return proto.MarshalOptions{Deterministic: true}.Marshal(set)
}

func errImport(path string) error {
	return fmt.Errorf("cannot import %q: a game is one file, which may import %q and %q", path, optionsPath, emptyPath)
}
