"""The stages of the pipeline, as plain code that knows nothing of Kafka."""
