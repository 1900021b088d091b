# @package _global_
defaults:
  - override /model: agree_language
