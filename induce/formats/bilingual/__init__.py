"""Files of sentence pairs or terms: tables, TMX and TBX, and the reader that picks a format by a file's name."""
