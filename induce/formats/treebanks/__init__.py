"""Treebanks, as bracketed trees and as CoNLL-U."""
