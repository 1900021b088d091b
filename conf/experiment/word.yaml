# @package _global_
system: word
