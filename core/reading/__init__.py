"""One reader for every file that users bring."""
