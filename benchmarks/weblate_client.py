"""Weblate's own LibreTranslate class against a running server: its settings check, strings, plurals and batches.

It runs inside a Weblate that is installed apart, with a scratch database, in which it makes the project `induce`.
The server needs a run from English into French, and no key.

INDUCE_URL=http://127.0.0.1:5000/ weblate shell -c "import runpy; runpy.run_path('benchmarks/weblate_client.py')"
"""

import os
import re
import time
from urllib.parse import urlsplit

from django.test import override_settings
from weblate.lang.models import Language
from weblate.machinery.libretranslate import LibreTranslateTranslation
from weblate.machinery.models import validate_service_configuration
from weblate.trans.models import Component, Project
from weblate.vcs.git import LocalRepository

SETTINGS = {"url": os.environ["INDUCE_URL"], "key": ""}
HEADER = "Content-Type: text/plain; charset=UTF-8\\nLanguage: fr\\nPlural-Forms: nplurals=2; plural=n > 1;\\n"
MESSAGES = [  # the flag, the text, and any plural
    ("", "Open the selected file."),
    ("c-format", "Cannot save the file %s in the folder %s."),
    ("python-format", "Delete the table %(name)s?"),
    ("python-brace-format", "Page {number} of {total}"),
    ("xml-text", "<b>Close the document</b> and then open the <i>new</i> file."),
    ("c-format", "%d row was deleted.", "%d rows were deleted."),
    *(("c-format", f"Inserts %d rows in table {number}, after the selected cell.") for number in range(19)),
]
MARKUP = re.compile(r"%(?:\(\w+\))?[sd]|\{\w+\}|</?\w+>|\[X\d+X\]")


def catalogue() -> bytes:
    entries = [f'msgid ""\nmsgstr "{HEADER}"\n']
    for flag, text, *plural in MESSAGES:
        empty = f'msgid_plural "{plural[0]}"\nmsgstr[0] ""\nmsgstr[1] ""' if plural else 'msgstr ""'
        entries.append(f"#, {flag}\n" * bool(flag) + f'msgid "{text}"\n{empty}\n')
    return "\n".join(entries).encode()


def french_units() -> list:
    """Import the catalogue as a component, unless that has been done, and return its strings."""
    project, _ = Project.objects.get_or_create(name="induce", slug="induce")
    if not (component := project.component_set.filter(slug="messages").first()):
        component = Component(project=project, name="messages", slug="messages", vcs="local", repo="local:")
        component.file_format, component.filemask, component.manage_units = "po", "*.po", False
        component.source_language = Language.objects.get(code="en")
        LocalRepository.from_files(component.full_path, {"fr.po": catalogue()})
        component.save()
    return list(component.translation_set.get(language__code="fr").unit_set.order_by("position"))


def settings_errors(is_site_wide: bool) -> list[str]:
    return validate_service_configuration("libretranslate", SETTINGS, allow_private_targets=is_site_wide)[2]


def check(unit, translations: list[str]) -> None:
    for source, target in zip(unit.get_source_plurals(), translations, strict=True):
        assert target and target != source and sorted(MARKUP.findall(target)) == sorted(MARKUP.findall(source)), target


assert not settings_errors(is_site_wide=True)
assert "non-public" in settings_errors(is_site_wide=False)[0]
with override_settings(ALLOWED_MACHINERY_DOMAINS=[urlsplit(SETTINGS["url"]).hostname]):
    assert not settings_errors(is_site_wide=False)
print("The settings check passes: site-wide, and for a project once the host is allowed")

units, service = french_units(), LibreTranslateTranslation(SETTINGS)
service.cache_translations = False
service.delete_cache()
assert len(units) == len(MESSAGES)
for unit in units[:6]:
    check(unit, translations := [found[0]["text"] for found in service.translate(unit)])
    print(unit.get_source_plurals(), translations)

began = time.perf_counter()
service.batch_translate(batch := units[-service.batch_size :])
for unit in batch:
    check(unit, unit.machinery["translation"])
print(f"A batch of {len(batch)} strings, with a plural: {time.perf_counter() - began:.1f} s")
