"""Starting the web server."""

import asyncio
import gc
import os
import secrets
import socket
import threading
import warnings
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.routing import Route
lazy from streamlit.web import cli

from superlearner.candidates import one_thread
from superlearner.errors import ExploringWarning, InputError
from superlearner.ui.server.frames import frame
from superlearner.ui.server.gate import Gate, is_loopback
from superlearner.workspace import QUEUE, ROOT, SITE, release_idle

SHELL = Path(__file__).parents[1] / "shell.py"
TIDY_SECONDS = 60


def serve(port: int | None, address: str | None, share: bool) -> None:
    address = address or ("0.0.0.0" if share else "127.0.0.1")
    flags = ["--server.headless=true", f"--server.address={address}"]
    if port is not None:
        _require_free(address, port)
        flags.append(f"--server.port={port}")
    if share:
        SITE.key = secrets.token_urlsafe(24)
    cli.main(["run", str(ROOT / "app.py"), *flags], standalone_mode=False)


def _require_free(address: str, port: int) -> None:
    try:
        socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else error
        raise InputError(f"Port {port} of {address} cannot be used: {reason}. Choose another with --port.") from error


def app_options() -> dict[str, Any]:
    # However the server was started, listening beyond this machine means a key.
    if not is_loopback(st.get_option("server.address") or "0.0.0.0"):
        SITE.key = SITE.key or secrets.token_urlsafe(24)
    SITE.owner_key = secrets.token_urlsafe(24) if SITE.key and not SITE.view_only else None
    warnings.simplefilter("ignore", ExploringWarning)  # the pages say these themselves
    plotly = str(files("plotly") / "package_data" / "plotly.min.js")
    return {
        "lifespan": _lifespan,
        "middleware": [Middleware(Gate, site=SITE)],
        "routes": [
            Route("/{base:path}assets-local/plotly.min.js", lambda request: FileResponse(plotly)),
            Route("/{base:path}assets-local/frame/{token}", frame),
        ],
    }


@asynccontextmanager
async def _lifespan(app: st.App) -> AsyncIterator[None]:
    _send_without_delay()
    _announce()
    threading.Thread(target=_warm_up, daemon=True).start()
    tidying = asyncio.create_task(_tidy())
    try:
        yield
    finally:
        tidying.cancel()
        QUEUE.close()


def _send_without_delay() -> None:
    """Streamlit's socket leaves Nagle's algorithm on, which holds each reply for 40 ms. Connections inherit this."""
    for each in psutil.Process().net_connections("tcp"):
        if each.status == psutil.CONN_LISTEN and each.fd != -1:  # Windows gives no descriptor
            with socket.fromfd(each.fd, each.family, each.type) as listening:
                listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)


def _announce() -> None:
    address, port = st.get_option("server.address"), st.get_option("server.port")
    everywhere = address in (None, "0.0.0.0", "::")
    host = "127.0.0.1" if everywhere else f"[{address}]" if ":" in address else address
    home = f":{port}/" + "".join(f"{part}/" for part in st.get_option("server.baseUrlPath").split("/") if part)
    link, own = (home + (f"?key={key}" if key else "") for key in (SITE.key, SITE.owner_key or SITE.key))
    print(f"Superlearner is running at http://{host}{link}")
    if everywhere:
        print(f"Colleagues can open http://{socket.gethostname()}{link}")
    if SITE.owner_key:
        print(f"Your own stored work is at http://{host}{own} (keep this link to yourself)")
    print("Press Ctrl+C here to stop it.", flush=True)
    if SITE.open_browser:
        threading.Timer(0.3, webbrowser.open, [f"http://{host}{own}"]).start()


def _warm_up() -> None:
    one_thread()  # for good: idle BLAS threads spin, and take from the browser the core that it draws with
    if not SITE.view_only:
        QUEUE.warm_up()
    import_module("superlearner.charts.style").new_figure().add_scatter().add_bar()
    gc.freeze()  # the libraries' objects never become garbage, so no collection need visit them


async def _tidy() -> None:
    while True:
        await asyncio.sleep(TIDY_SECONDS)
        release_idle()
        gc.collect()
