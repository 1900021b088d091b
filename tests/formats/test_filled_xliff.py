"""Filling XLIFF's segments and inline codes, within the rules of its schemas. Nothing here trains."""

import random
import re
from itertools import count
from xml.etree import ElementTree

import pytest

from induce.errors import InputError
from induce.formats.catalogues.direction import for_direction
from induce.formats.catalogues.filling import Filling
from induce.formats.catalogues.xliff import read_xliff
from induce.formats.catalogues.xliff_filling import Xliff
from tests.formats.xliff_documents import version_1, version_2

MARK = '<mrk mtype="seg" mid="{}">{}</mrk>'
CODES = {
    version_1: [
        '<g id="{0}">{1}</g>',
        '<bpt id="{0}" rid="{0}">&lt;b></bpt>{1}<ept id="e{0}" rid="{0}">&lt;/b></ept>',
        '<bx id="{0}" rid="{0}"/>{1}<ex id="e{0}" rid="{0}"/>',
        '<x id="START_LINK_{0}"/>{1}<x id="CLOSE_LINK"/>',
        '<mrk mtype="protected" mid="m{0}">{1}</mrk>',
        '<ph id="{0}">%s</ph>{1}',
        '<x id="{0}"/> {1}',
        '{1}<x id="{0}" ctype="lb"/>',
    ],
    version_2: [
        '<pc id="{0}">{1}</pc>',
        '<sc id="{0}"/>{1}<ec startRef="{0}"/>',
        '<sm id="{0}" translate="no"/>{1}<em startRef="{0}"/>',
        '<mrk id="{0}" translate="no">{1}</mrk>',
        '<ph id="{0}" equiv="%s"/>{1}',
        '<ph id="{0}"/> {1}<cp hex="0001"/>',
    ],
}
CHILDREN = {
    "trans-unit": "source (seg-source )?(target )?(note |alt-trans )*",
    "unit": "(notes )?(originalData )?(segment |ignorable )+",
    "segment": "source (target )?",
    "notes": "(note )+",
}


def shouted(text):
    return re.sub(r"<[^<>]*>|\{x\d\}|%s|(\w+)", lambda found: found[0].upper() if found[1] else found[0], text)


def filled(path, document, translate=shouted, target="fr"):
    path.write_text(document, "utf-8")
    file = for_direction(Xliff.read(path), path, None, "en", target)
    texts = {entry: (translate(entry.messages[0].text),) for entry in file.untranslated()}
    fillings = {
        e: Filling(own, 1, "exact", ("<\1",)) for e, own in texts.items() if own[0] and not e.why_unwritable(own)
    }
    path.write_bytes(file.filled(fillings))
    return path.read_text("utf-8")


def targets(document):
    return re.findall("<target[^>]*>(.*?)</target>", document)


def test_only_the_files_of_the_runs_language_are_filled(tmp_path):
    document = version_1("<source>a</source>", targets=("de", "fr-FR", "fr-CA"))
    for target, expected in {"fr": [0, 1, 1], "fr-CA": [0, 0, 1], "de-AT": [1, 0, 0]}.items():
        files = filled(tmp_path / "a.xlf", document, target=target).split("<file ")[1:]
        assert [len(targets(file)) for file in files] == expected
    with pytest.raises(InputError, match="into de, and the run translates into it"):
        filled(tmp_path / "a.xlf", document, target="it")
    with pytest.raises(InputError, match="into de, and the run translates into fr"):
        filled(tmp_path / "messages.de.xlf", version_2("<segment><source>a</source></segment>"))
    with pytest.raises(InputError, match="from ja, and the run translates from en"):
        filled(tmp_path / "a.xlf", document.replace('"en"', '"ja"'))


@pytest.mark.parametrize(
    ("before", "expected"),
    [(None, ("ONE.", "TWO.")), (("", ""), ("ONE.", "TWO.")), (("Mine.", ""), ("Mine.", "TWO."))],
)
def test_each_marked_segment_is_filled_in_its_place(tmp_path, before, expected):
    def marked(first, second):
        return f'<g id="1">{MARK.format(1, first)} </g>{MARK.format(2, second)}'

    unit = f'<source><g id="1">One. </g>Two.</source><seg-source>{marked("One.", "Two.")}</seg-source>'
    unit += f"<target>{marked(*before)}</target>" if before else ""
    after = filled(tmp_path / "a.xlf", version_1(unit))
    assert targets(after) == [marked(*expected)] and "needs-review-translation" in after


def test_a_marked_segment_that_failed_is_filled_later_and_trains_by_itself(tmp_path):
    unit = f"<source>One. Two.</source><seg-source>{MARK.format(1, 'One.')} {MARK.format(2, 'Two.')}</seg-source>"
    after = filled(tmp_path / "a.xlf", version_1(unit), {"Two.": "Deux."}.get)
    assert targets(after) == [f"{MARK.format(1, '')} {MARK.format(2, 'Deux.')}"]
    (tmp_path / "a.xlf").write_text(filled(tmp_path / "a.xlf", after).replace("needs-review-translation", "final"))
    assert read_xliff(tmp_path / "a.xlf", "en", "fr").targets == ["ONE.", "Deux."]


def test_a_span_that_must_not_be_translated_may_cross_segments(tmp_path):
    sources = 'a <sm id="1" translate="no"/>b', "c", 'd<em startRef="1"/> e <sm id="2"/>f<em startRef="2"/>'
    after = filled(tmp_path / "a.xlf", version_2("".join(f"<segment><source>{s}</source></segment>" for s in sources)))
    assert targets(after) == ["A" + sources[0][1:], "c", sources[2].replace(" e ", " E ").replace(">f<", ">F<")]


def test_angulars_nested_codes_pair_by_name(tmp_path):
    ids = "START_TAG_SPAN_1", "START_TAG_SPAN", "CLOSE_TAG_SPAN", "CLOSE_TAG_SPAN"
    source = "a".join(f'<x id="{name}"/>' for name in ids)
    (tmp_path / "a.xlf").write_text(version_1(f"<source>{source}</source>"))
    [entry] = Xliff.read(tmp_path / "a.xlf").untranslated()
    assert entry.messages[0].text == "<xliff-0>a<xliff-2>a</xliff-2>a</xliff-0>"


@pytest.mark.parametrize(
    ("source", "message"),
    [("a {} b", "a %s b"), ("a %s b {}", "a %s b <xliff-1/>"), ("a {}open", "a <xliff-1/>open")],
)
def test_a_code_is_read_as_its_placeholder_unless_that_could_be_mistaken(tmp_path, source, message):
    source = source.format('<ph id="1">%s</ph>')
    after = filled(tmp_path / "a.xlf", version_1(f"<source>{source}</source>"), {message: message}.get)
    assert targets(after) == [source]


@pytest.mark.parametrize(
    ("state", "trains"),
    [
        ("initial induce:needs-review", False),
        ("translated induce:mt-suggestion", False),
        ("translated induce:needs-review", True),
    ],
)
def test_our_drafts_train_only_once_a_person_has_confirmed_them(tmp_path, state, trains):
    unit = '<segment state="{}" subState="{}"><source>a</source><target>b</target></segment>'.format(*state.split())
    (tmp_path / "a.xlf").write_text(version_2(unit))
    assert read_xliff(tmp_path / "a.xlf", "en", "fr").targets == ["b"] * trains


def random_document(rng, version):
    numbers = count()

    def text(depth=0):
        if depth > 2 or rng.random() < 0.4:
            return rng.choice(["one", "Two. ", "a &amp; b", " %s "])
        return rng.choice(CODES[version]).format(next(numbers), text(depth + 1)) + text(depth + 1)

    def unit():
        first, second, target = text(), text(), rng.choice(["", "<target/>", "<target> </target>"])
        if version is version_2:
            notes = rng.choice(["", "<notes><note>n</note></notes>"])
            return notes + "".join(f"<segment><source>{own}</source>{target}</segment>" for own in (first, second))
        first, second = f'<bx id="b" rid="b"/>{first}', f'{second}<ex id="e" rid="b"/>'
        marks = f"<seg-source>{MARK.format(1, first)} {MARK.format(2, second)}</seg-source>"
        return f"<source>{first} {second}</source>{rng.choice(['', marks])}{target}{rng.choice(['', '<note>n</note>'])}"

    return version(*(unit() for _ in range(300)))


def damaged(rng, text):
    parts = re.findall(r"<[^<>]*>|\{x\d+\}|[^<{]+", text)
    changes = parts, parts, rng.sample(parts, len(parts)), parts[1:], parts + parts[:1], [*parts, "<\1]]>&"]
    return "".join(rng.choice(changes))


@pytest.mark.parametrize("version", [version_1, version_2])
def test_whatever_is_proposed_the_schemas_rules_hold(tmp_path, version):
    rng = random.Random(0)
    after = filled(tmp_path / "a.xlf", random_document(rng, version), lambda text: damaged(rng, text))
    assert len(re.findall("<note [fc]", after)) > 200
    root = ElementTree.fromstring(re.sub(' xmlns="[^"]*"', "", after))
    for element in root.iter():
        assert re.fullmatch(CHILDREN.get(element.tag, ".*"), "".join(f"{child.tag} " for child in element))
        assert element.get("state") in (None, "needs-review-translation" if version is version_1 else "initial")
        if (target := element.find("target")) is None or not len(target):
            continue
        codes = [(each.tag, each.get("rid") or each.get("startRef") or each.get("id")) for each in target.iter()]
        unique = [code for code in codes if code[1] not in (None, "CLOSE_LINK")]
        assert len(unique) == len(set(unique))
        for place, (tag, key) in enumerate(codes):
            if opener := {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}.get(tag):
                assert (opener, key) in codes[:place]
        marks = {each.get("mid") for each in element.findall("seg-source/mrk")}
        assert {each.get("mid") for each in target.findall("mrk")} <= {None, *marks}
