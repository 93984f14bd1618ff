"""Finding the files that bear on a question. Nothing here is imported until a run needs it."""
