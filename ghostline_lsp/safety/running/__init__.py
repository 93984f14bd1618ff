"""Runs programs so that they cannot hang, flood or outlive Ghostline."""
