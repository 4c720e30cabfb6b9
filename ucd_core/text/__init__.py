"""From what somebody typed to what the networks read."""
