"""The transcript: made from events as they happen, stored, and read back."""
