"""Counts to a table of terms, which gives a row to any word by meaning and spelling."""
