"""Keeps reviews out of published packages."""
