"""The separation methods, their protocol and their table."""
