"""Detection methods, on arrays."""
