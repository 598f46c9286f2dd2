"""The `tensorlab` command."""
