"""Calling the REST API as a platform would."""

import json
import re

from django.test import Client
from jsonschema import Draft202012Validator

from workers.platforms import keys
from workers.platforms.api.schema import document
from workers.platforms.audit import Actor

ROOT = "/api/v1/"


class Api:
    """`Api(platform).post("projects/", {...})`. Bytes are sent as they are, anything else as JSON.

    Every reply is checked against the OpenAPI schema.
    """

    def __init__(self, platform, **fields):
        self.key, self.secret = keys.create(platform, "Tests", Actor("tester"), **fields)
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def call(self, method, path, body=b"", **extra):
        data = body if isinstance(body, bytes) else json.dumps(body)
        address = path if path.startswith(("/", "http")) else ROOT + path
        response = self.client.generic(method, address, data, "application/json", **extra)
        _check_against_schema(method, response)
        return response

    def get(self, path, **query):
        return self.call("GET", path, query_params=query)

    def post(self, path, body=b""):
        return self.call("POST", path, body)

    def patch(self, path, body):
        return self.call("PATCH", path, body)

    def rows(self, path, **query):
        """Every row of a list, page after page."""
        page = self.get(path, **query).json()
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"]).json()
            rows += page["results"]
        return rows


def error(response):
    """The status and code of an error."""
    return response.status_code, response.json()["error"]["code"]


def conform(value, schema):
    Draft202012Validator(schema | {"components": document()["components"]}).validate(value)


def _check_against_schema(method, response):
    path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", response.resolver_match.route.removeprefix("api/v1"))
    if operation := document()["paths"].get(path, {}).get(method.lower()):
        reply = operation["responses"][str(response.status_code)]
        if "content" in reply:
            conform(response.json(), reply["content"]["application/json"]["schema"])
        else:
            assert response.content == b""
