"""Kafka itself: connecting, topics, sending, reading and dead letters. Start at `cluster`."""
