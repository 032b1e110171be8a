"""Khan and Milner's visually-derived Wiener filter."""
