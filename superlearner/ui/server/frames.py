"""A chart's frames while its slider is held. They come straight from here, since a rerun takes four times as long."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response

from superlearner.errors import InputError

Moves = dict[int, float]  # by slider number, its code


@dataclass
class Source:
    """Only the page that is given its token can ask it for frames, and only while its session holds it."""

    draw: Callable[[Moves], bytes]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    def __post_init__(self) -> None:
        _SOURCES[self.token] = self


_SOURCES: WeakValueDictionary[str, Source] = WeakValueDictionary()


def frame(request: Request) -> Response:
    """A frame changes nothing. A fault is left for the rerun to tell of, which follows when the slider is let go."""
    if (source := _SOURCES.get(request.path_params["token"])) is None:
        return Response(status_code=404)
    try:
        content = source.draw({int(position): float(code) for position, code in request.query_params.items()})
    except InputError, ValueError, IndexError, OverflowError:
        return Response(status_code=400)
    return Response(content, media_type="application/octet-stream", headers={"Cache-Control": "no-store"})
