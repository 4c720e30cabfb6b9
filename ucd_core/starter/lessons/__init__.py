"""The texts that the reader learns from, each with what is known of it."""
