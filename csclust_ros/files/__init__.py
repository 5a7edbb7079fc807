"""Positions in, results out."""
