"""The follow graph, in memory and as it is stored."""
