"""Moderators' verdicts: what each was about, and what follows from it."""
