# @package _global_
# For translators: `best`, with exact matches first and fuzzy ones repaired. Dev and test rejoin the memory once scored.
defaults: [best, _self_]

data:
  memory: true
