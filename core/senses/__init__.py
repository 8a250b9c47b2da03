"""Inducing senses from a store."""
