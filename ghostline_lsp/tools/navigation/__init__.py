"""The tools that ask the editor's other language servers."""
