"""The worker's process: it runs the stages, checkpoints them and supervises itself."""
