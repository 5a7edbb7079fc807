"""Other ways to the same coalitions, on the same links and with the same accounting."""
