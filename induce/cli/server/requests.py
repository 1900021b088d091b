"""Who may ask, and how much: the checks that a request passes before any work is done."""

import hmac
import ipaddress
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.types import Message

KEY_VARIABLE = "INDUCE_API_KEY"
MOST_BYTES, MOST_TEXTS = 2**18, 100  # of a request
MOST_CHARACTERS = 10_000  # of each text


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_origin(request: Request, has_key: bool) -> None:
    """A page of another site gets nothing. With no key, nor does one whose name has been pointed at this machine."""
    headers = request.headers
    try:
        host, origin = urlsplit("//" + headers.get("host", "")), urlsplit(headers.get("origin", ""))
    except ValueError:
        raise HTTPException(400, "the Host or the Origin is not valid") from None
    if not (has_key or is_loopback(host.hostname or "")):
        raise HTTPException(403, f"without {KEY_VARIABLE}, this server answers only as localhost")
    site = headers.get("sec-fetch-site", "none")
    is_link = request.method == "GET" and request.url.path == "/" and headers.get("sec-fetch-mode") == "navigate"
    is_foreign = site != "none" or ("origin" in headers and origin.netloc != host.netloc)
    if is_foreign and site != "same-origin" and not is_link:
        raise HTTPException(403, "requests from pages of other sites are refused")


async def parameters_of(request: Request, key: str) -> Mapping[str, Any]:
    """Return the parameters of a request's JSON or form, and of its query, once its size and its key are checked."""
    too_large = HTTPException(413, f"the request is over the limit of {MOST_BYTES // 1024} KB")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BYTES:
            raise too_large

    async def again() -> Message:
        return {"type": "http.request", "body": bytes(body)}

    if body and "json" in request.headers.get("content-type", "").partition(";")[0]:
        try:
            given = json.loads(body)
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            raise HTTPException(400, "the body is not a JSON object")
    else:
        given = dict(await Request(request.scope, again).form(max_files=0))
    parameters = dict(request.query_params) | given
    if key and not hmac.compare_digest(
        str(parameters.get("api_key", "")).encode(errors="replace"), key.encode(errors="replace")
    ):
        raise HTTPException(403, "the api_key is missing or wrong")
    return parameters


def texts_of(parameters: Mapping[str, Any], name: str, most: int = MOST_TEXTS) -> list[str]:
    """Return a parameter that is a string, or a list of up to `most` strings."""
    value = parameters.get(name)
    texts = value if isinstance(value, list) and most > 1 else [value]
    if not value or not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, f"the parameter {name} is missing, or is not text")
    strings = list(map(str, texts))
    if len(strings) > most:
        raise HTTPException(400, f"{name} has {len(strings):,} texts, and the limit is {most}. Send fewer at a time")
    if (size := max(map(len, strings))) > MOST_CHARACTERS:
        problem = f"a text of {name} has {size:,} characters, and the limit is {MOST_CHARACTERS:,}"
        raise HTTPException(400, f"{problem}. Send it in parts")
    if any("\0" in text or text.encode(errors="ignore").decode() != text for text in strings):
        raise HTTPException(400, f"{name} holds a NUL or half of a surrogate pair")
    return strings


def text_of(parameters: Mapping[str, Any], name: str) -> str:
    return texts_of(parameters, name, 1)[0]


def number_of(parameters: Mapping[str, Any], name: str, most: int) -> int:
    """Return a parameter that is a whole number from 0 to `most`. One that is missing is 0."""
    digits = str(parameters.get(name) or 0)
    if not re.fullmatch("[0-9]{1,9}", digits) or int(digits) > most:
        raise HTTPException(400, f"{name} must be a number from 0 to {most:,}")
    return int(digits)
