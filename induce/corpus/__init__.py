"""Sentence pairs, links, trees and phrase occurrences."""
