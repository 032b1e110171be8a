"""The measurements behind the docs: `python -m resources.measure NAME CORPUS`.

docs/results.md says what the folder CORPUS holds.
"""
