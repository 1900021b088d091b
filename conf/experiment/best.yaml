# @package _global_
# The configuration that we recommend for any corpus. It reads no trees.
defaults:
  - override /model: phrase_labels

grammar:
  labels: soft
decoder:
  models: [lexicon, class_spans, categories, reordering, unknown_words]
rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context]
