# The control for phrase_labels. That model is fitted, and each phrase type then draws a label with its frequencies.
defaults: [phrase_labels, _self_]
name: random_phrases
