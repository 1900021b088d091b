"""Who may ask, and how much: the checks that a request passes before any work is done."""

import hmac
import ipaddress
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.types import Message

KEY_VARIABLE = "INDUCE_API_KEY"
MOST_BYTES, MOST_CHARACTERS, MOST_TEXTS = 2**18, 10_000, 100  # of a request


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
    """From JSON or a form, and from the query."""
    too_large = HTTPException(413, f"the request is over the limit of {MOST_BYTES // 1024} KB")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BYTES:
            raise too_large

    async def again() -> Message:
        return {"type": "http.request", "body": bytes(body)}

    if "json" in request.headers.get("content-type", "").partition(";")[0]:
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


def texts_of(parameters: Mapping[str, Any], name: str, most: int = 1) -> list[str]:
    """A parameter that is a string, or a list of `most` strings."""
    value = parameters.get(name)
    texts = value if isinstance(value, list) and most > 1 else [value]
    if not value or not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, f"the parameter {name} is missing, or is not text")
    strings = list(map(str, texts))
    if len(strings) > most or sum(map(len, strings)) > MOST_CHARACTERS:
        raise HTTPException(400, f"{name} is over the limit of {MOST_CHARACTERS:,} characters or of {MOST_TEXTS} texts")
    if any("\0" in text or text.encode(errors="ignore").decode() != text for text in strings):
        raise HTTPException(400, f"{name} holds a NUL or half of a surrogate pair")
    return strings
