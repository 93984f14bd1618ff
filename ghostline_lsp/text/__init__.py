"""Pure functions on text: lines, diffs, merges, matching and encodings. No I/O."""
