"""git, processes, settings, and reads and writes that follow no link."""
