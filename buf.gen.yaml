version: v2
plugins:
  # From the main module, so that the generated code always suits the protobuf runtime that Nakama pins.
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: wire
    opt: paths=source_relative
