"""The HTTP API, and the explorer in `static`, which uses nothing else.

Start at `api` for the routes. They answer from a `service`, and `server` runs them.
"""
