"""From files of text to padded batches, with the interface of torchtext 0.6."""
