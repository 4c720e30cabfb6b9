"""Follows each target from thread to thread: sightings in, campaign alerts out."""
