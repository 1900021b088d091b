"""Random small grammars."""


def random_rules(generator, labels):
    rules = []
    for _ in range(14):
        gaps = generator.choices(labels, k=generator.choice([0, 0, 1, 2]))
        source = generator.choices("ab", k=generator.randint(0 if len(gaps) == 2 else 1, 2)) + [None] * len(gaps)
        target = generator.choices("wxyz", k=generator.randint(0, 3)) + list(range(len(gaps)))
        generator.shuffle(source)
        generator.shuffle(target)
        rules.append((generator.choice(labels), source, gaps, target, round(generator.uniform(0, 2), 3)))
    return rules


def rule_line(label, source, gaps, target, cost):
    names = iter(gaps)
    source = " ".join(word or f"[{next(names)}]" for word in source)
    target = " ".join(word if isinstance(word, str) else f"[{word + 1}]" for word in target)
    return f"[{label}] ||| {source} ||| {target} ||| Cost={cost}"


def splits(sentence, source, start, end):
    """The spans of the gaps, for each way in which a source side covers sentence[start:end]."""
    if not source or start == end:
        return [()] if not source and start == end else []
    if source[0]:
        return splits(sentence, source[1:], start + 1, end) if sentence[start] == source[0] else []
    cuts = range(start + 1, end + 1)
    return [((start, cut), *rest) for cut in cuts for rest in splits(sentence, source[1:], cut, end)]
