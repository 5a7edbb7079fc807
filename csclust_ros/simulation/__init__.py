"""Scenes, radio links and the loop that drives a fleet over them."""
