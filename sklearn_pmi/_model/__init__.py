"""The fitted model: transforming, quantising, aligning and storing."""
