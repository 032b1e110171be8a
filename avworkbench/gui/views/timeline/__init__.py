"""The views along the time axis."""
