# @package _global_
system: phrase
