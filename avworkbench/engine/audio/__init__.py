"""Sound alone: spectra, filterbanks, voice activity, channels and scores."""
