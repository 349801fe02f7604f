"""The address that people open behind a proxy or a tunnel."""

from dataclasses import dataclass
from urllib.parse import unquote

from pydantic import AnyHttpUrl, TypeAdapter, ValidationError

from isqa_bench_registry.errors import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class PublicUrl:
    """Its parts as a browser writes them. `path` has no slash at its end, and may be empty."""

    host: str
    origin: str
    path: str

    @classmethod
    def read(cls, text: str) -> "PublicUrl":
        try:
            url = TypeAdapter(AnyHttpUrl).validate_python(text)
        except ValidationError as error:
            raise InputError(
                f"--url {text}: give an address that starts with http:// or https:// "
                f"({error.errors()[0]['msg']})."
            ) from error
        if url.query or url.fragment or url.username or url.password:
            raise InputError("--url: give an address with no user name, ? or # in it.")
        port = "" if url.port == _DEFAULT_PORTS[url.scheme] else f":{url.port}"
        path = "".join(f"/{each}" for each in (url.path or "").split("/") if each)
        return cls(str(url.host).strip("[]"), f"{url.scheme}://{url.host}{port}", path)

    def route(self, asked: str) -> str:
        """A request's path without this one, which some proxies take off and others leave on."""
        rest = asked.removeprefix(unquote(self.path)) or "/"
        return rest if rest == "/" or rest.startswith(("/api/", "/static/")) else asked
