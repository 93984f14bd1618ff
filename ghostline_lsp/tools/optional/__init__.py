"""Built-in tools that the setting `extraTools` switches on."""
