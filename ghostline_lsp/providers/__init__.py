"""Model services, one file for each wire format."""
