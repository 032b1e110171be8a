"""Results, and the files, labels and scores made from them."""
