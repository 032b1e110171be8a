"""Active speaker detection: who speaks when, the solo segments, and the gate built on them."""
