version: v2
modules:
  - path: protos
lint:
  use: [STANDARD, COMMENTS]
  except:
    # A oneof is explained by its message and its fields.
    - COMMENT_ONEOF
breaking:
  use: [FILE]
