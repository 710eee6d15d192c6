"""The API's JSON parser. It lets through only what every view and both databases can take."""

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
            # Reading refuses NaN, infinity and half surrogates. Writing refuses over 255 levels.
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
