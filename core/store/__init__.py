"""The LMDB store of documents, their parses and their counts.

Start at `store`. A `snapshot` reads and a `writer` changes it; `layout` says what the tables hold.
"""
