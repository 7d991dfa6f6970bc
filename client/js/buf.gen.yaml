version: v2
inputs:
  - directory: ../../wire
plugins:
  - local: protoc-gen-es
    out: src/wire
    opt: target=ts
