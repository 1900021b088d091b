# @package _global_
# `best`, with what gains but costs: a neural joint model in the second pass.
defaults: [best, _self_]

rescoring:
  models: [lexicon, class_lexicon, class_lm, order, context, joint]
