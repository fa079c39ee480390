"""What syntax trees tell about one source file."""
