"""The gitleaks program, which both masking and the secrets sensor use."""
