"""The csclust command."""
