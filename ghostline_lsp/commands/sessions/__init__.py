"""Commands about sessions: for programs, for people, and a session as Markdown."""
