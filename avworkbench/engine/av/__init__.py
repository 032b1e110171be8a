"""What sound and lips say together: synchrony, the active speaker, order and offset."""
