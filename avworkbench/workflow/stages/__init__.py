"""The pipeline and each of its stages."""
