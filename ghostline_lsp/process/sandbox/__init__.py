"""Fences a program in: bubblewrap on Linux, Seatbelt on macOS."""
