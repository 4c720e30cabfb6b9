"""From scores to alerts: when to raise one, and whom it names."""
