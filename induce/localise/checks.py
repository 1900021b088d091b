"""Whether a translation that was made with no safeguards has come to no harm."""

from collections.abc import Callable

from induce.corpus.text.accelerators import without_accelerator
from induce.corpus.text.tokens import tokenize
from induce.corpus.text.typography import Typography
from induce.formats.placeholders import same_placeholders
from induce.localise.markup import Break, Tag, Unit, read_markup
from induce.localise.number_conversions import NumberConversions
from induce.localise.protected_tokens import keys_in
from induce.localise.recasing import is_in_capitals, is_title
from induce.localise.segments import Planner


def is_sound(
    source: str, translation: str, planner: Callable[[], Planner], conversions: Callable[[], NumberConversions]
) -> bool:
    """The last two take time to open, and most lines do without them."""
    own, other = tokenize(source), tokenize(translation)
    if sorted(keys_in(own)) != sorted(keys_in(other)) and not conversions().allows(own, other):
        return False
    if not same_placeholders(source, translation) or _markup(source) != _markup(translation):
        return False
    if _has_odd_quotes(translation, source):
        return False
    if not (is_in_capitals(own) or is_title(own) or without_accelerator(source, bool)[1]):
        return True
    # Such a line is harmed if it has a word that is known only in another form.
    plain = [word for clause in planner().plan(source, False).clauses() for word in tokenize(clause.text)]
    return plain == own or not (is_in_capitals(own) or len(plain) != len(own) or (set(own) - set(plain)) & set(other))


def _has_odd_quotes(translation: str, source: str) -> bool:
    return "".join(Typography().applied(translation, source).split()) != "".join(translation.split())


def _markup(text: str) -> tuple[list[object], list[str]]:
    """What must keep its order, and what may move."""
    fixed, movable, last = list[object](), list[str](), None
    for item in read_markup(text, in_sentences=False):
        if isinstance(item, Unit):
            movable.append("".join(each.text for each in item.items if isinstance(each, Break)))
        elif isinstance(item, Tag | Break):
            fixed.append((item.text, isinstance(last, Tag)))  # a pair that has lost its words differs too
        last = last if isinstance(item, str) and not item.strip() else item
    return fixed, sorted(movable)
