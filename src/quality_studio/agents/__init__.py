"""One module per agent: prompt and schema in, answer and usage out."""
