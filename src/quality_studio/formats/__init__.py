"""Stored documents as typed records, with their hashes and grade rules. No I/O."""
