"""The stages of the pipeline as Kafka workers."""
