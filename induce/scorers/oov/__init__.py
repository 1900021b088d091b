"""Candidate translations of out-of-vocabulary words, learnt from the words that it has."""
