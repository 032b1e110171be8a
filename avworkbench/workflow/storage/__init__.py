"""Archives, caches, speaker models and spill files."""
