"""Keeping in step with the editor's buffers, and editing them."""
