"""`ucd forward`: alerts, from their topic to a review tool."""
