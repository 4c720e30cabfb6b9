"""Sorts hostile comments into attacks, each on one person, and says who is doing it to whom."""
