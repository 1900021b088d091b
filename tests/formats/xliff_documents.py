"""XLIFF documents around the content of their units."""


def version_1(*units, targets=("fr",)):
    body = "".join(f'<trans-unit id="{number}">{unit}</trans-unit>\n' for number, unit in enumerate(units))
    start = '<file original="{0}" datatype="html" source-language="en" target-language="{0}">'
    files = "".join(f"{start.format(target)}<body>\n{body}</body></file>" for target in targets)
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{files}</xliff>'


def version_2(*units):
    body = "".join(f'<unit id="u{number}">{unit}</unit>\n' for number, unit in enumerate(units))
    start = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">'
    return f'{start}<file id="f">\n{body}</file></xliff>'
