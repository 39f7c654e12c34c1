"""The public log's RPCs as plain GET routes, which a page of any origin may read."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from cardhall.api.table.v1.public_log_rpc import PublicLogHandlers
from cardhall.gateway.http.routes import HttpRequest, HttpResponse, Route
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime import rpc

_NUMBER = re.compile(r"-?[0-9]{1,19}")
_NO_STORE = (("cache-control", "no-store"),)


def routes(dispatcher: rpc.Server) -> list[Route]:
    """Each goes through the dispatcher, so the limits of its RPC apply."""
    methods = {
        method.handler_name: method for method in rpc.methods_of(PublicLogHandlers.descriptor)
    }

    def route(path: str, name: str, respond: Callable[[Any], HttpResponse] = _as_json) -> Route:
        handle = partial(_call, dispatcher, methods[name], respond)
        return Route("GET", f"/log/{path}", handle, any_origin=True)

    return [
        route("checkpoint", "get_checkpoint", _as_note),
        route("inclusion", "get_inclusion_proof"),
        route("consistency", "get_consistency_proof"),
        route("leaves", "list_leaves"),
    ]


async def _call(
    dispatcher: rpc.Server,
    method: rpc.Method,
    respond: Callable[[Any], HttpResponse],
    request: HttpRequest,
) -> HttpResponse:
    return respond(await dispatcher.unary(method, _parse(method, request.query), request.metadata))


def _parse(method: rpc.Method, query: str) -> Any:
    message, values = method.request_type(), {}
    fields = message.DESCRIPTOR.fields_by_name
    for name, value in parse_qsl(query, keep_blank_values=True):
        if name not in fields or name in values:
            known = ", ".join(fields) or "none"
            raise _invalid(f"{quoted(name)} is unknown or repeated. The parameters are: {known}.")
        if fields[name].type != fields[name].TYPE_STRING and not _NUMBER.fullmatch(value):
            raise _invalid(f"{name} must be a whole number.")
        values[name] = value
    try:
        return ParseDict(values, message)
    except ParseError:
        raise _invalid("A number is too large, or two parameters exclude each other.") from None


def _invalid(message: str) -> Refused:
    return Refused(Reason.REASON_INVALID_REQUEST, message)


def _as_note(response: Any) -> HttpResponse:
    return HttpResponse(body=response.checkpoint.encode(), headers=_NO_STORE)


def _as_json(response: Any) -> HttpResponse:
    fields = MessageToDict(
        response, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return HttpResponse(200, json.dumps(fields).encode(), "application/json", _NO_STORE)
