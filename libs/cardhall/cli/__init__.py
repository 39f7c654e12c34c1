"""The `cardhall` command. `main` lists the subcommands; each has a module of its own."""
