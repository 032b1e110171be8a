"""Bayesian time-frequency demixing for rooms."""
