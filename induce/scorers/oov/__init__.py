"""Translations for words that training lacks, learnt from the words that it has."""
