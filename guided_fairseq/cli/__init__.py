"""The `gsum` command: one file a subcommand. Only this room prints or exits."""
