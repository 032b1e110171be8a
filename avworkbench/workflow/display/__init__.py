"""What the window draws and plays, computed without Qt."""
