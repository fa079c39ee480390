"""What is known about the repository today: sidecars, states, findings and triage."""
