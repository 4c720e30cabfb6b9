"""ucd: a streaming cyberbullying detector that needs no labels. `streams.api` is the Python API."""
