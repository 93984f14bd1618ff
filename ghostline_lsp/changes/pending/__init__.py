"""Changes of the agent that are in the files already, and wait for the user to keep or reject them."""
