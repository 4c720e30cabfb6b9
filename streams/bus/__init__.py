"""Everything that talks to Kafka: the Faust worker, and the operator's tools."""
