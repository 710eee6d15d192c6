"""The API's JSON parser. It accepts only objects that both SQLite and PostgreSQL can store."""

import re
from typing import IO, Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.parsers import JSONParser

ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


class StrictJson(JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        body = stream.read()
        try:
            # `loads` refuses NaN, infinity and lone surrogates. `dumps` refuses nesting deeper than 255.
            data = orjson.loads(body)
            orjson.dumps(data)
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON: {error}") from error
        except orjson.JSONEncodeError as error:
            raise ParseError("The body is nested too deeply.") from error
        if not isinstance(data, dict):
            raise ParseError("The body must be a JSON object.")
        if ESCAPED_NUL.search(body):
            raise ParseError("The body holds a NUL character.")
        return data
