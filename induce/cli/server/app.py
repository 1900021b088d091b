"""The routes of the server."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from typing import Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from induce.cli.server.corrections import Corrections, NoSuchCorrectionError
from induce.cli.server.languages import AUTO
from induce.cli.server.queues import Queue, Queues
from induce.cli.server.requests import MOST_CHARACTERS, check_origin, number_of, parameters_of, text_of, texts_of
from induce.cli.server.served import Served
from induce.cli.server.service import Service
from induce.cli.server.translating import Question, answers
from induce.errors import InputError
from induce.formats.bilingual.corrections import Correction

Result = TypeVar("Result")

MOST_ALTERNATIVES = 10

# Weblate adds a service only if it answers this, whatever its languages. It asks for a string, and does not read it.
_WEBLATES_CHECK = {"q": ["test"], "source": "en", "target": "de"}
_NO_TRANSLATION = {"translatedText": [""], "confidence": [0.0], "faults": [["no run translates en into de"]]}

_STATUS: dict[type[Exception], int] = {InputError: 400, ClientDisconnect: 400, NoSuchCorrectionError: 404, OSError: 500}
_MEDIA = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def make_app(service: Service, key: str) -> FastAPI:
    async def from_here(request: Request) -> None:
        check_origin(request, bool(key))

    app, queues = FastAPI(openapi_url=None, dependencies=[Depends(from_here)]), Queues(service)
    app.add_exception_handler(AnyHTTPException, _refusal)
    for kind in _STATUS:
        app.add_exception_handler(kind, _refusal)

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse({"status": "ok"})

    @app.get("/languages")
    async def languages() -> Response:
        return JSONResponse(service.languages.listing())

    @app.get("/frontend/settings")
    async def settings() -> Response:
        suggestions = bool(service.corrections)
        return JSONResponse({"charLimit": MOST_CHARACTERS, "keyRequired": bool(key), "suggestions": suggestions})

    app.include_router(_translation_routes(service, queues, key))
    app.include_router(_correction_routes(service, queues.short, key))
    for file in files("induce.cli.server").joinpath("static").iterdir():
        if media := _MEDIA.get(file.name.rpartition(".")[2]):
            app.add_api_route("/" + file.name.removesuffix("page.html"), _page(file.read_bytes(), media))
    return app


def _translation_routes(service: Service, queues: Queues, key: str) -> APIRouter:
    routes, languages = APIRouter(), service.languages

    @routes.post("/detect")
    async def detect(request: Request) -> Response:
        texts = texts_of(await parameters_of(request, key), "q")
        found = await queues.short.run(lambda _: languages.identify(texts))
        ranked = [{"language": code, "confidence": confidence} for code, confidence in found.items()]
        return JSONResponse([each for each in ranked if each["confidence"]] or ranked[:1])

    @routes.post("/translate")
    async def translate(request: Request) -> Response:
        given = await parameters_of(request, key)
        texts, source, target = texts_of(given, "q"), text_of(given, "source"), text_of(given, "target")
        if _without_key(given) == _WEBLATES_CHECK and not languages.runs_for(source, target):
            return JSONResponse(_NO_TRANSLATION)
        if (given.get("format") or "text") not in ("text", "html"):
            raise HTTPException(400, "the format must be text or html")
        alternatives, detected = number_of(given, "alternatives", MOST_ALTERNATIVES), {}
        if source == AUTO:
            confidences = await queues.short.run(lambda _: languages.identify(texts))
            run = languages.likeliest_run(confidences, target)
            code = languages.code(run, 0)
            detected = {"detectedLanguage": {"language": code, "confidence": confidences[code]}}
        else:
            run = languages.run_for(source, target)
        question = Question(run, alternatives, bool(given.get("explain")), given.get("format") == "html")
        found = await _while_connected(request, answers(queues.for_texts(texts), question, texts))
        results = [answer | detected for answer in found]
        is_batch = isinstance(given["q"], list)
        return JSONResponse({name: [each[name] for each in results] for name in results[0]} if is_batch else results[0])

    return routes


def _correction_routes(service: Service, queue: Queue, key: str) -> APIRouter:
    routes = APIRouter()

    async def opened(request: Request) -> tuple[Mapping[str, Any], Corrections, Served]:
        given = await parameters_of(request, key)
        if not service.corrections:
            raise HTTPException(403, "this server has no file for corrections. Start it with memory=FILE.tsv")
        run = service.languages.run_for(text_of(given, "source"), text_of(given, "target"))
        return given, service.corrections, service.runs[run]

    @routes.api_route("/corrections", methods=["GET", "POST"])
    async def listing(request: Request) -> Response:
        given, corrections, served = await opened(request)
        search, offset = text_of(given, "search") if given.get("search") else "", number_of(given, "offset", 10**8)
        return JSONResponse(await queue.run(lambda _: corrections.listing(served, search, offset)))

    @routes.post("/suggest")
    async def suggest(request: Request) -> Response:
        given, corrections, served = await opened(request)
        pair, replaced = _pair(given, "s"), _pair(given, "replaces") if given.get("replaces") else None
        await queue.run(lambda _: corrections.save(served, pair, replaced))
        return JSONResponse({"success": True})

    @routes.post("/withdraw")
    async def withdraw(request: Request) -> Response:
        given, corrections, served = await opened(request)
        pair = _pair(given, "s")
        await queue.run(lambda _: corrections.withdraw(served, pair))
        return JSONResponse({"success": True})

    return routes


def _without_key(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name != "api_key"}


def _pair(given: Mapping[str, Any], translation: str) -> Correction:
    return Correction.of(text_of(given, "q"), text_of(given, translation))


async def _while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Return the result of some work, but cancel it if the client leaves first. The request's body must be read."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


def _page(content: bytes, media: str) -> Callable[[], Response]:
    return lambda: Response(content, headers=_PAGE_HEADERS, media_type=media)


async def _refusal(_: Request, error: Exception) -> Response:
    """Return an error as the JSON object that LibreTranslate would send."""
    if isinstance(error, AnyHTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = next(status for kind, status in _STATUS.items() if isinstance(error, kind))
    return JSONResponse({"error": str(error)}, status)
