"""All that lies between a user's message and a system's tokens: markup, memory, glossary, checks and confidence."""
