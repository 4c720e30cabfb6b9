"""Between the pipeline and the network: the batches that it asks about, and who answers."""
