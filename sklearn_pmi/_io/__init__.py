"""Files: our archive, vector and corpus formats, and what earlier releases stored."""
