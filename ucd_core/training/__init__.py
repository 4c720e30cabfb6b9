"""Fitting a model to unlabelled conversations. Serving imports none of this."""
