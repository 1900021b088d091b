"""Small runs on a program's messages, in raw text."""

from itertools import product

import pytest

VERBS = {"open": "ouvrir", "close": "fermer", "save": "enregistrer", "delete": "supprimer", "print": "imprimer"}
NOUNS = {"file": "fichier", "table": "tableau", "folder": "dossier", "text": "texte", "chart": "diagramme"}
ADJECTIVES = {"": "", "red ": " rouge", "empty ": " vide", "selected ": " sélectionné"}
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: fr\\n'
HEADER += 'Plural-Forms: nplurals=2; plural=n>1;\\n"\n\n'
ODD = [
    ("", "The function returns 17.", "La fonction renvoie 1974."),
    ("", "Print the page.", "Imprimer la page %(max)d."),
    ("Tuesday", "T", "Ma"),
    ("Thursday", "T", "Je"),
    ("", "&Save the page", "&Enregistrer la page"),
    ("", "Please wait while we save the red file.", "Un peu de patience, on sauve le fichier rouge."),
]


def messages():
    for number, (verb, noun, adjective) in enumerate(product(VERBS, NOUNS, ADJECTIVES)):
        own, thing, other = VERBS[verb], f"the {adjective}{noun}", f"le {NOUNS[noun]}{ADJECTIVES[adjective]}"
        yield "", f"{verb.title()} {thing}.", f"{own.title()} {other}."
        yield (
            "",
            *[
                (f"You cannot {verb} {thing}.", f"Vous ne pouvez pas {own} {other}."),
                (f"You can {verb} {thing} here.", f"Vous pouvez {own} {other} ici."),
                (f'{verb.title()} {thing} "%s"!', f"{own.title()} {other} «\u00a0%s\u00a0»\u00a0!"),
            ][number % 3],
        )
    for words in (VERBS, NOUNS, ADJECTIVES):
        yield from ((str(copy), word.strip(), words[word].strip()) for word in filter(None, words) for copy in range(4))
    yield from (("", f"The {noun}", f"Le {other}") for noun, other in NOUNS.items())
    yield from ODD


def po_of(rows):
    escaped = ([text.replace('"', '\\"') for text in row] for row in rows)
    return HEADER + "".join(f'msgctxt "{c}"\n' * bool(c) + f'msgid "{s}"\nmsgstr "{t}"\n\n' for c, s, t in escaped)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, train_here):
    """The run of some keys, made once."""
    home, rows = tmp_path_factory.mktemp("messages"), list(messages())
    held_out = {"dev": rows[10:150:14], "test": rows[17:150:28]}
    for name, own in {
        **held_out,
        "train": [row for row in rows if not any(row in each for each in held_out.values())],
    }.items():
        (home / f"{name}.po").write_text(po_of(own), "utf-8")
    data = [
        "data=files",
        "data.source=en",
        "data.target=fr",
        *(f"data.{name}={home / name}.po" for name in ("train", *held_out)),
    ]
    quick = (
        "tune.rounds=1",
        "data.stems=[3,4]",
        "workers=1",
        "decoder.models=[]",
        "rescoring.models=[]",
        "model=hiero",
        f"cache_dir={home / 'cache'}",
    )

    def run(*keys):
        if not (path := home / "_".join(("run", *keys))).exists():
            train_here(path, *data, *quick, *keys)
        return path

    return run
