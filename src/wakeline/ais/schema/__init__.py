"""Which column is what, and in which unit: from names, providers and the values."""
