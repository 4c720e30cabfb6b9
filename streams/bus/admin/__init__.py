"""What the operator's commands call. They need only the broker."""
