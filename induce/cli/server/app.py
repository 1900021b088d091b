"""The routes of the server."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import Any, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException

from induce.cli.server.requests import MOST_TEXTS, check_origin, parameters_of, texts_of
from induce.cli.server.service import AUTO, Service
from induce.errors import InputError

Result = TypeVar("Result")

MOST_WAITING, MOST_ALTERNATIVES = 32, 10

_PAGES = {
    "": ("page.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Queue:
    """One thread does the work, in the order of arrival, so that the server itself can always refuse at once."""

    def __init__(self) -> None:
        self._thread, self._waiting = ThreadPoolExecutor(1), 0

    async def run(self, work: Callable[[], Result]) -> Result:
        if self._waiting >= MOST_WAITING:
            raise HTTPException(
                429, f"{MOST_WAITING} requests are waiting already. Try again shortly", {"Retry-After": "1"}
            )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._waiting -= 1


def make_app(service: Service, key: str) -> FastAPI:
    async def from_here(request: Request) -> None:
        check_origin(request, bool(key))

    app, queue = FastAPI(openapi_url=None, dependencies=[Depends(from_here)]), _Queue()
    for kind in (AnyHTTPException, InputError, OSError):
        app.add_exception_handler(kind, _refusal)

    @app.get("/languages")
    async def languages() -> Response:
        return JSONResponse(service.languages())

    @app.get("/frontend/settings")
    async def settings() -> Response:
        return JSONResponse({"keyRequired": bool(key), "suggestions": service.takes_corrections})

    @app.post("/translate")
    async def translate(request: Request) -> Response:
        given = await parameters_of(request, key)
        texts, [source], [target] = (
            texts_of(given, "q", MOST_TEXTS),
            texts_of(given, "source"),
            texts_of(given, "target"),
        )
        served, count = service.run_for(source, target), str(given.get("alternatives") or 0)
        if (given.get("format") or "text") not in ("text", "html"):
            raise HTTPException(400, "the format must be text or html")
        if count not in map(str, range(MOST_ALTERNATIVES + 1)):
            raise HTTPException(400, f"alternatives must be a number from 0 to {MOST_ALTERNATIVES}")

        def answers() -> list[dict[str, Any]]:
            results = []
            is_html = given.get("format") == "html"
            for found in served.translate(texts, 1 + int(count), bool(given.get("explain")), is_html):
                own = {
                    "translatedText": found.best,
                    "confidence": round(found.confidence, 3),
                    "match": found.match,
                    "unknown": found.unknown,
                    "faults": found.faults,
                    "remarks": found.remarks,
                }
                own |= {"alternatives": list(dict.fromkeys(found.lines))[1:]} if int(count) else {}
                own |= (
                    {"detectedLanguage": {"language": served.languages[0], "confidence": 100}} if source == AUTO else {}
                )
                results.append(own | (served.explanation(found) if given.get("explain") else {}))
            return results

        results = await queue.run(answers)
        is_batch = isinstance(given["q"], list)
        return JSONResponse({name: [each[name] for each in results] for name in results[0]} if is_batch else results[0])

    @app.post("/suggest")
    async def suggest(request: Request) -> Response:
        given = await parameters_of(request, key)
        if not service.takes_corrections:
            raise HTTPException(403, "this server has no file for corrections. Start it with memory=FILE.tsv")
        [text], [translation], [source], [target] = (texts_of(given, name) for name in ("q", "s", "source", "target"))
        served = service.run_for(source, target)
        await queue.run(lambda: service.correct(served, text, translation))
        return JSONResponse({"success": True})

    for route, (name, media) in _PAGES.items():
        app.add_api_route(f"/{route}", _page(name, media))
    return app


def _page(name: str, media: str) -> Callable[[], Response]:
    content = files("induce.cli.server").joinpath("static", name).read_bytes()
    return lambda: Response(content, headers=_PAGE_HEADERS, media_type=media)


async def _refusal(_: Request, error: Exception) -> Response:
    """Return an error as the JSON object that LibreTranslate would send."""
    if isinstance(error, AnyHTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 500)
