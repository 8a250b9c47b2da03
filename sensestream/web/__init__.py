"""The HTTP API and the web explorer."""
