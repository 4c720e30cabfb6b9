"""Noticing that the language has moved away from what the model was fitted on."""
