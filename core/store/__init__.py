"""The LMDB store of documents and counts."""
