# @package _global_
system: semi_hybrid
