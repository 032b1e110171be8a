"""Finding the offset in time between a video and its recording."""
