"""Finding where one person talks alone, and what can be done with only that."""
