# @package _global_
# What +experiment=best was in version 0.2.
defaults:
  - override /model: best_labels

grammar:
  labels: soft
rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context]
decoder:
  models: []
tune:
  method: mira
