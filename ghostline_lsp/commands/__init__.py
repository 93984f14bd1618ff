"""What a user can tell the runtime to do, the same from every front end."""
