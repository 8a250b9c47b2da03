"""Published models, and the interface that a `method` implements.

Start at `format` for what a model holds, and `inventory` for reading it. The `repository` keeps
models by number, and the `ledger` keeps what must outlast any of them.
"""
