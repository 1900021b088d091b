"""The choice of BLEU's tokenizer for each target language."""

from induce.formats.languages import base_language

# Their scripts have no spaces between words, or, for Korean, none before particles.
_SCORED_BY_CHARACTER = {"ja", "ko", "th", "lo", "km", "my", "bo"}
_CHINESE = {"zh", "yue", "wuu", "lzh"}
# 13a splits off ASCII punctuation only, and these scripts have their own.
_OWN_PUNCTUATION = {
    *("ar", "fa", "ur", "ps", "sd", "ug", "ckb", "dv"),
    *("hi", "bn", "ne", "mr", "pa", "as", "or", "sa", "am", "ti", "hy"),
}


def bleu_tokenizer_for(language: str) -> str:
    """Return the name of the sacrebleu tokenizer for raw text in a language. None needs an optional package."""
    base = base_language(language)
    if base in _CHINESE:
        return "zh"
    if base in _SCORED_BY_CHARACTER:
        return "char"
    return "intl" if base in _OWN_PUNCTUATION else "13a"
