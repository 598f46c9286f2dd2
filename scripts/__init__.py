"""Programs that write the generated files. docs/testing.md lists them."""
