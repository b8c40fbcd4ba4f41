"""From a user's container to tokens: documents, tokenising, terms and pieces."""
