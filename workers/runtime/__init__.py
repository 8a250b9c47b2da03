"""What every worker has around its work: signals, health and metrics.

Start at `process`. `agent` runs a stage in a consumer group, and commits only what is delivered.
"""
