# @package _global_
# `best`, with a neural joint model in reranking. It gains BLEU, and takes longer.
defaults: [best, _self_]

rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context, joint]
