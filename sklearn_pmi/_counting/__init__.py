"""From tokens to counts: windows, pair and document tables, batches, the sample."""
