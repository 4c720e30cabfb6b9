"""The agents' work: the keyed stages, and the scorer that they call."""
