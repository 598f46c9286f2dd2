"""Sparse ops that resize a tensor, compare two, or work row by row."""

NO_TWIN = {
    *("sparse.maximum", "sparse.minimum", "sparse.reset_shape", "sparse.split", "edit_distance"),
    *("sparse.fill_empty_rows", "sparse.to_indicator"),
}

CALLS = {
    "sparse.softmax": ["tl.sparse.softmax(s) ; ; torch.sparse.softmax(s, 1)"],
    "sparse.expand_dims": ["tl.sparse.expand_dims(s, 1) ; ; s.unsqueeze(1)"],
    "nn.embedding_lookup_sparse": [
        "tl.nn.embedding_lookup_sparse(x, tl.RaggedTensor.from_tensor(ij), None) ; x[ij].mean(1) ;"
        "F.embedding_bag(ij, x)"
    ],
}
