"""The two decoders of the published method."""
