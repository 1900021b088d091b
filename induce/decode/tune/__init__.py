"""Tuning: the weights of the log-linear model, from k-best lists of the dev set."""
