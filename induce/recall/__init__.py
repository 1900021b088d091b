"""What a user brings at translation time, with no training: a translation memory and a glossary."""
