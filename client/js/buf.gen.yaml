version: v2
inputs:
  - directory: ../../wire
    exclude_paths: [../../wire/worker]
plugins:
  - local: protoc-gen-es
    out: src/wire
    opt: target=ts
