"""The source-context models of `decoder.models`, which read the whole input sentence and give the decoder features."""
