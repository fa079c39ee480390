"""SARIF 2.1.0 from any producer."""
