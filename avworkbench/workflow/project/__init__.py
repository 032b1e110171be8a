"""The project document, its edits and its file."""
