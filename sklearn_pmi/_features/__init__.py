"""Word vectors and documents to a table of terms."""
