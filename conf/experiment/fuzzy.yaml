# @package _global_
system: fuzzy
