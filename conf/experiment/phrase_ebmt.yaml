# @package _global_
system: phrase_ebmt
