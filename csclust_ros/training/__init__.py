"""Training and export of the decoder network."""
