"""The exercises, a module to a chapter, and the checker that they share."""
