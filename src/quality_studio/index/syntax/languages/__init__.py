"""How each language spells its definitions."""
