"""One language's text: tokens, casing, spans, marker words, word classes and unknown-word signatures."""
