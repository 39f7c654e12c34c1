"""The table service's gRPC services, one a module: table, admin, history and showcase."""
