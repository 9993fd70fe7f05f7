"""`CredalSet`, and one module for each representation."""
