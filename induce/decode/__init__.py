"""The decoders, with their language models, features and tuning."""
