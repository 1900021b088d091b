"""`induce.serve`: the API of LibreTranslate, and a page for people."""
