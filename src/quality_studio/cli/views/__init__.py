"""How each result looks in a terminal."""
