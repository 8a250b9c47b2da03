"""What changes from one model to the next, and over time.

Start at `lineage`, which hands out sense ids and raises events. `trends` has the tests of change.
"""
