"""The UCD network, its training and its stored form. Knows nothing of Kafka or events."""
