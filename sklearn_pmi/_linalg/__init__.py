"""Sparse and dense arrays, and the products between them."""
