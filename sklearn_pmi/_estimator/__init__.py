"""scikit-learn's contract: the base class, input checks and outputs."""
