"""The networks: one file for each part of the method."""
