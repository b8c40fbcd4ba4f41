"""A table of terms and labels to scores: targets, folds, PMI and the solver."""
