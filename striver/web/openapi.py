"""The API's description in OpenAPI 3.1. Nothing imports this until the description is asked for."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from werkzeug.routing import Map, Rule

from striver.web.api_models import ErrorAnswer
from striver.web.api_operations import OPERATIONS, Operation

Json = dict[str, Any]

_ABOUT = (
    "Searches, reads and writes a site's documents, and logs clicks. A caller sees only what they "
    "may. Answers may gain fields in later releases."
)
_BEARER = (
    "A user's token from `striver token`, a program's key from `striver key create`, or the "
    "operator's secret. Wrong credentials are refused even where none are needed."
)
_OF_THE_API = {
    403: "The key lacks the role, or the calling page's origin is not listed.",
    429: "Too many requests, or wrong secrets. Wait as `Retry-After` says.",
}
_ERRORS = {
    400: "A parameter or the body is wrong.",
    401: "Credentials are missing, wrong or expired.",
    **_OF_THE_API,
    503: "The database, the index or an engine is unavailable. Try again.",
}
_PATH_VARIABLE = re.compile(r"<(?:\w+:)?(\w+)>")


class _Untitled(GenerateJsonSchema):
    """A title for each property would make a client generator name a type after it."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def describe(routes: Map, root: str, needs_login: bool) -> Json:
    """`root` is the path under which the site is served."""
    paths: dict[str, Json] = {}
    for endpoint, operation in OPERATIONS.items():
        for rule in routes.iter_rules(endpoint):
            methods = paths.setdefault(_PATH_VARIABLE.sub(r"{\1}", rule.rule), {})
            for method in (rule.methods or set()) - {"HEAD", "OPTIONS"}:
                methods[method.lower()] = _operation(operation, rule, needs_login)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Striver", "version": version("striver"), "description": _ABOUT},
        "servers": [{"url": root or "/"}],
        "paths": paths,
        "components": {
            "schemas": _schemas()[1],
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer", "description": _BEARER}
            },
        },
    }


def _operation(operation: Operation, rule: Rule, needs_login: bool) -> Json:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
        for name in sorted(rule.arguments)
    ]
    described = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": [*in_path, *_in_query(operation.query)],
        "responses": _responses(operation, rule.rule.startswith("/api/")),
        "security": [{"bearer": []}] if operation.role else [],
    }
    if operation.role == "search" and not needs_login:
        described["security"] = [{}, {"bearer": []}]
    if operation.role == "write":
        described["description"] = "Needs a key with the role `write`, or the operator's secret."
    if operation.body:
        described["requestBody"] = {"required": True, "content": _content(operation.body)}
    return described


def _responses(operation: Operation, is_in_api: bool) -> Json:
    """Outside /api/, an error is a page. A health check that fails has its usual body."""
    answer = _content(operation.answer, operation.media_type)
    if is_in_api:
        failure, common = _content(ErrorAnswer), _ERRORS if operation.role else _OF_THE_API
    else:
        failure, common = ({"text/html": {}}, _ERRORS) if operation.role else (answer, {})
    errors = sorted({**common, **operation.errors}.items())
    return {"200": {"description": "Done.", "content": answer}} | {
        str(status): {"description": text, "content": failure} for status, text in errors
    }


def _content(shape: Any, media_type: str = "application/json") -> Json:
    return {media_type: {"schema": _schemas()[0][shape]}}


@cache
def _in_query(parameters: Any) -> list[Json]:
    whole, listed = parameters.model_json_schema(schema_generator=_Untitled), []
    for name, schema in whole["properties"].items():
        entry = {"name": name, "in": "query", "description": schema.pop("description")}
        # A URL has no null: the parameter is left out.
        schema |= schema.pop("anyOf", [{}])[0]
        if schema.get("default") in (None, "", []):
            schema.pop("default", None)
        listed.append(entry | {"required": name in whole.get("required", ()), "schema": schema})
    return listed


@cache
def _schemas() -> tuple[dict[Any, Json], Json]:
    """The schema of each body, and the named ones to which these refer."""
    bodies = [it for each in OPERATIONS.values() for it in (each.answer, each.body) if it]
    schemas, shared = TypeAdapter.json_schemas(
        [(it, "validation", TypeAdapter(it)) for it in dict.fromkeys([ErrorAnswer, *bodies])],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Untitled,
    )
    return {shape: schema for (shape, _), schema in schemas.items()}, shared["$defs"]
