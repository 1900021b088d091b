"""What keeps a translation safe to use: its numbers, placeholders, markup, capitals and the words that matter."""
