"""What platforms' usual export tools write."""
