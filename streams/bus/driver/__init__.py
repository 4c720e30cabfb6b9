"""All that knows Faust's insides."""
