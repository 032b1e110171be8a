"""A small network that hears the mixture and sees every talker's lips, and its training."""
