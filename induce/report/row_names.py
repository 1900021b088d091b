"""Short names for the rows of a comparison."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection

from induce.report.results import Result

_BARE = ("system", "model.name")  # their values need no key
_IN_WORDS = {
    r"(?:experiment|system|model|data)=(.+)": r"\1",
    r"model\.clusters=(.+)": r"K = \1",
    r"data\.limit=(\d+)": r"\1 sentences",
    r"data\.limit=null": "all sentences",
}


def format_setting(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(format_setting, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def differing(groups: list[list[Result]]) -> list[str]:
    """Return the keys that take several values among the groups that have them, and always `model.name` and `file`."""
    values: dict[str, set[str]] = {}
    for group in groups:
        for key, value in group[0].settings.items():
            values.setdefault(key, set()).add(json.dumps(value))
    return [key for key, seen in values.items() if len(seen) > 1 or key in ("model.name", "file")]


def by_settings(groups: list[list[Result]], without: Collection[str] = ()) -> list[str]:
    """Name each group by its values of a few keys, chosen greedily until they tell the groups apart."""
    keys = [key for key in differing(groups) if key not in without]

    def names(chosen: Collection[str]) -> list[str]:
        rows = (
            {key: format_setting(group[0].settings[key]) for key in keys if key in chosen and key in group[0].settings}
            for group in groups
        )
        return [" ".join(value if key in _BARE else f"{key}={value}" for key, value in row.items()) for row in rows]

    chosen = list(_BARE)
    while len(set(names(chosen))) < len(set(names(keys))):
        unused = (key for key in keys if key not in chosen)
        chosen.append(max(unused, key=lambda key: (len(set(names([*chosen, key]))), -len("".join(names([key]))))))
    return [name or str(group[0].settings.get("system", "")) for name, group in zip(names(chosen), groups, strict=True)]


def folders_of(results: list[Result]) -> dict[Result, str]:
    """Return each run's path below the deepest folder that holds all runs, or the name of a hypothesis file.

    Files of the same name keep their paths.
    """
    paths = {run: run.path.resolve() for run in results}
    home = os.path.commonpath([path.parent for path in paths.values() if path.is_dir()])
    names = {run: path.relative_to(home).as_posix() if path.is_dir() else path.name for run, path in paths.items()}
    uses = Counter(names.values())
    return {run: name if uses[name] == 1 or run.path.is_dir() else str(run.path) for run, name in names.items()}


def names_of(groups: list[list[Result]]) -> list[str]:
    """Name each group by its folders if the user named them, or else by what its sweep varied, or by its settings."""
    folders = folders_of([run for group in groups for run in group])
    return [
        name if all(run.is_numbered for run in group) else ", ".join(folders[run] for run in group)
        for name, group in zip(_made_names(groups), groups, strict=True)
    ]


def readable_names(groups: list[list[Result]]) -> list[str]:
    """Name each group as a paper would: `best` for the folders best-1 and best-2, and `em, K = 25` for a sweep's job.

    Groups that would share a name are told apart by their folders.
    """
    folders, names = folders_of([run for group in groups for run in group]), []
    for made, group in zip(_made_names(groups), groups, strict=True):
        stems = {_without_seed(folders[run], run.seed) if len(group) > 1 else folders[run] for run in group}
        is_named = len(stems) == 1 and all(stems) and not any(run.is_numbered for run in group)
        names.append(stems.pop() if is_named else ", ".join(map(_in_words, made.split(" "))))
    return [
        name if names.count(name) == 1 else f"{name} ({', '.join(folders[run] for run in group)})"
        for name, group in zip(names, groups, strict=True)
    ]


def _made_names(groups: list[list[Result]]) -> list[str]:
    swept = [" ".join(word for word in group[0].name.split(" ") if not word.startswith("seed=")) for group in groups]
    return swept if all(swept) and len(set(swept)) == len(swept) else by_settings(groups)


def _without_seed(folder: str, seed: int | None) -> str:
    """Remove the seed from the end of a folder's path, as in best-2, best.s2 and best/seed=2."""
    return re.sub(rf"(?:(?:^|[\W_])(?:seed|s|run))?[\W_]?(?<!\d){seed}$", "", folder)


def _in_words(setting: str) -> str:
    matches = ((re.fullmatch(pattern, setting), words) for pattern, words in _IN_WORDS.items())
    return next((match.expand(words) for match, words in matches if match), setting)
