"""Finds what a chain in one file means, by reading as few of the other files of its family of languages as it can."""
