"""What only an editor with our plugin is sent."""
