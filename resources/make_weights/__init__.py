"""Makes the shipped weights. resources/neural/README.md gives the commands in order."""
