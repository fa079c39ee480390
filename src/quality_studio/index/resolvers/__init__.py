"""Ways from an import to a file that several languages share."""
