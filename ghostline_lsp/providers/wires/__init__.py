"""A file for each wire format, and what they share."""
