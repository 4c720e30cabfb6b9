"""The pipeline run over files, with no broker."""
