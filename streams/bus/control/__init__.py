"""What a cluster decides together: the active model, refits and erasures."""
