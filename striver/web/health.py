"""Checks for load balancers and supervisors."""

from flask import Blueprint, Response

from striver.web.api import json_response

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def healthy() -> Response:
    return json_response({"status": "ok"})
