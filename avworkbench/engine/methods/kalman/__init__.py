"""Rajaram, Nefian and Huang's ICA, ABSS and AVBSS."""
