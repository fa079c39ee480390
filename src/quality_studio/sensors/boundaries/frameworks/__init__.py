"""One reader per framework or language. Each has `read(source)`, which adds to `source.facts`."""
