"""Variables, tapes, and the backward pass that tapes and graphs share."""
