"""Language codes as users and their tools write them: `en`, `EN`, `zh-CN`, `pt_BR`, `urd`."""

import re

# Their scripts have no spaces between words, or, for Korean, none before particles.
_SCORED_BY_CHARACTER = {
    "ja",
    "jpn",
    "ko",
    "kor",
    "th",
    "tha",
    "lo",
    "lao",
    "km",
    "khm",
    "my",
    "mya",
    "bo",
    "bod",
}
_CHINESE = {"zh", "zho", "chi", "cmn", "yue", "wuu", "lzh"}
# 13a splits off ASCII punctuation only, and these scripts have their own.
_OWN_PUNCTUATION = {
    *(
        "ar",
        "ara",
        "fa",
        "fas",
        "pes",
        "ur",
        "urd",
        "ps",
        "pus",
        "sd",
        "snd",
        "ug",
        "uig",
        "ckb",
        "dv",
        "div",
    ),
    *("hi", "hin", "bn", "ben", "ne", "nep", "npi", "mr", "mar", "pa", "pan", "as", "asm", "or", "ori"),
    *("sa", "san", "am", "amh", "ti", "tir", "hy", "hye"),
}


def bleu_tokenizer_for(language: str) -> str:
    """The sacrebleu tokeniser for raw text in a language. None of these needs an optional package."""
    base = re.split("[-_]", language.lower())[0]
    if base in _CHINESE:
        return "zh"
    if base in _SCORED_BY_CHARACTER:
        return "char"
    return "intl" if base in _OWN_PUNCTUATION else "13a"
