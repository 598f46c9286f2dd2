"""The teaching tools."""
