"""Starting programs, in the sandbox or outside it, and finding what they changed."""
