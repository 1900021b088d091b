"""The last check of what the search has composed. `formats.placeholders` has that of every output's placeholders."""

from collections import Counter
from collections.abc import Sequence

from induce.corpus.text.protected_tokens import keys_in
from induce.decode.search import Sources
from induce.localise.guard import RuleGuard
from induce.localise.markup import OUR_PLACEHOLDER
from induce.localise.polarity import polarity_form, polarity_forms
from induce.localise.segments import Segment


def polarity_errors(segment: Segment, translations: Sequence[Sequence[str]], guard: RuleGuard) -> list[str]:
    """Return how each translation of a segment loses or adds a negation, or "" for one that does not."""
    source = list(map(polarity_form, segment.tokens))
    targets = polarity_forms([_without_terms(segment, tokens) for tokens in translations])
    return [guard.polarity.sentence_error(source, guard.polarity.target.as_read(words)) for words in targets]


def segment_faults(segment: Segment, tokens: Sequence[str], guard: RuleGuard) -> list[str]:
    """Return why a translation of a segment must not pass: it changes the polarity, a number or some code."""
    faults = [f"it {error}" for error in polarity_errors(segment, [tokens], guard) if error]
    source, target = (
        [each for at, each in enumerate(segment.tokens) if at not in segment.terms],
        _without_terms(segment, tokens),
    )
    if not guard.keeps_tokens(source, target):
        wanted, found = Counter(keys_in(source)), Counter(keys_in(target))
        for verb, keys in (("lacks", wanted - found), ("adds", found - wanted)):
            named = [
                OUR_PLACEHOLDER.sub(lambda match: segment.protected[int(match[1])].source(), key)
                if segment.protected
                else key
                for key in keys
            ]
            faults += [f"it {verb} {named[0]}"] if named else []
    return faults


def dropped_words(segment: Segment, tokens: Sequence[str], links: Sources, guard: RuleGuard) -> list[str]:
    """Return the words with a negative sense, such as "unused", that a translation leaves out."""
    source, negations = list(map(polarity_form, segment.tokens)), guard.polarity.source
    unaligned = {at for at, word in enumerate(source) if word in negations.negative_words}.difference(*links)
    dropped = unaligned.union(negations.dropped(source, list(map(polarity_form, tokens))))
    return [segment.tokens[at] for at in sorted(dropped)]


def _without_terms(segment: Segment, tokens: Sequence[str]) -> Sequence[str]:
    """Return a translation without the words of its glossary terms, which are the user's own."""
    if not segment.terms:
        return tokens
    rest = list(tokens)
    for word in (word for term in segment.terms.values() for word in term.target if word in rest):
        rest.remove(word)
    return rest
