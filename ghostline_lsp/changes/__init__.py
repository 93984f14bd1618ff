"""The one edit path, and taking changes back."""
