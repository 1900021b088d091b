"""Short names for the rows of a comparison."""

import json
import os
from collections.abc import Collection

from induce.report.results import Result

_BARE = ("system", "model.name")  # their values need no key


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
    """Return each run's path below the deepest folder that holds all runs, or the name of a hypothesis file."""
    paths = {run: run.path.resolve() for run in results}
    home = os.path.commonpath([path.parent for path in paths.values() if path.is_dir()])
    return {run: path.relative_to(home).as_posix() if path.is_dir() else path.name for run, path in paths.items()}


def names_of(groups: list[list[Result]]) -> list[str]:
    """Name each group by its folders if the user named them, or else by what its sweep varied, or by its settings."""
    folders = folders_of([run for group in groups for run in group])
    swept = [" ".join(word for word in group[0].name.split(" ") if not word.startswith("seed=")) for group in groups]
    made = swept if all(swept) and len(set(swept)) == len(swept) else by_settings(groups)
    return [
        name if all(run.is_numbered for run in group) else ", ".join(folders[run] for run in group)
        for name, group in zip(made, groups, strict=True)
    ]
