"""Sliced arrays, segments and the frame clocks."""
