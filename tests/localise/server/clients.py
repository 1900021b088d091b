"""Starting a server, and asking it over plain HTTP."""

import asyncio
import http.client
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass

PAIR = {"source": "en", "target": "fr"}


@dataclass
class Server:
    process: subprocess.Popen
    port: int

    @contextmanager
    def asking(self, route, body=None, **headers):
        """Send a request, and leave at the end of the block. A string is sent as a form, and a dict as JSON."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            kind = "application/x-www-form-urlencoded" if isinstance(body, str) else "application/json"
            sent = body if isinstance(body, str | bytes | None) else json.dumps(body)
            headers = {"Content-Type": kind} | {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("POST" if body else "GET", route, sent, headers)
            yield connection

    def ask(self, route, body=None, **headers):
        with self.asking(route, body, **headers) as connection:
            answer = connection.getresponse()
            assert not answer.getheader("Access-Control-Allow-Origin")
            return answer.status, json.loads(answer.read())

    def post(self, route, **parameters):
        """Return the answer to a request that must succeed. It is from English into French, unless it says not."""
        status, answer = self.ask(route, PAIR | parameters)
        assert status == 200, answer
        return answer

    def kill(self):
        """Return what it has logged since it began to serve."""
        self.process.kill()
        return self.process.stderr.read()


@contextmanager
def serving(*keys, key=""):
    """Yield a server, which ends by a kill."""
    line = [sys.executable, "-m", "induce.serve", "port=0", *keys]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | {"INDUCE_API_KEY": key}) as process:
        try:
            ports = (int(found[1]) for said in process.stderr if (found := re.search(r"127.0.0.1:(\d+)", said)))
            yield Server(process, next(ports))
        finally:
            process.kill()


def completed(coroutine):
    with ThreadPoolExecutor(1) as own_loop:  # Playwright may hold this thread's
        return own_loop.submit(asyncio.run, coroutine).result()
