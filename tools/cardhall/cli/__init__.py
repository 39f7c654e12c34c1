"""The `cardhall` command.

`main` lists the subcommands. Each is the module or the package of its name, with a Typer `app`.
`common` holds what several of them use.
"""
