"""From a sketch to the centres of coalitions."""
