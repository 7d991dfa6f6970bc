version: v2
modules:
  - path: wire
lint:
  use: [STANDARD]
  # The file lives in the Go package that is generated from it.
  except: [PACKAGE_DIRECTORY_MATCH]
breaking:
  use: [FILE]
