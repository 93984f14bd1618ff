"""The search index of a project, and its embeddings, kept current in the background."""
