"""One job of `induce.serve`."""

import logging
import os
import socket

import uvicorn

from induce.cli.server.app import make_app
from induce.cli.server.requests import KEY_VARIABLE, is_loopback
from induce.cli.server.service import Service
from induce.errors import InputError
from induce.progress import showing_progress
from induce.run.config.commands import ServeConfig

log = logging.getLogger(__name__)

_MOST_CONNECTIONS = 500


def serve(config: ServeConfig) -> None:
    key, host = os.environ.get(KEY_VARIABLE, ""), config.host
    if not (key or is_loopback(host)):
        raise InputError(f"host={host} can be reached from other machines, so it needs a key. Set {KEY_VARIABLE}")
    with showing_progress(False):
        service = Service(config)
    try:
        listening = socket.create_server((host, config.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on host={host} port={config.port}: {error.strerror}. Choose another") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listening.getsockname()[1])
    # An access log would hold users' text and the key, where a client puts those in the query.
    settings = uvicorn.Config(
        make_app(service, key),
        log_config=None,
        log_level="warning",
        access_log=False,
        limit_concurrency=_MOST_CONNECTIONS,
    )
    uvicorn.Server(settings).run([listening])
