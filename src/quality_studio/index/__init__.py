"""What a parser knows of source code: languages, definitions, imports and references."""
