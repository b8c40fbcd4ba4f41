"""From counts to vectors: PMI, SVD, spelling, document axes and pooling."""
