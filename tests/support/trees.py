"""Folders of files for a test to work in."""


def write_tree(folder, files):
    """`files` maps names to text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
