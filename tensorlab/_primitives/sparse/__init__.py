"""The primitives on a sparse tensor's entries. ``indices`` has one row of coordinates for each."""
