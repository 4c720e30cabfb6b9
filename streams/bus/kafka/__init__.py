"""All that knows the wire: clients, topics and the records on them."""
