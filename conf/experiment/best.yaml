# @package _global_
# The configuration that we recommend for any corpus. It reads no trees.
defaults:
  - override /model: best_labels

grammar:
  labels: soft
rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context]
