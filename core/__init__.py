"""The product's logic, which knows nothing of Kafka. See docs/architecture.md for the map.

Start at `pipeline`, whose modules are only the order of their steps. `messages` has what users
send and receive.
"""
