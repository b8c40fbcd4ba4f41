"""Counts to word vectors: PMI, SVD and subwords."""
