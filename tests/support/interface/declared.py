"""The parts of the interface that the code declares."""

import inspect
import json
import re

import typer
from django.http import Http404, HttpResponse
from django.test import RequestFactory
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

from annotation import api
from annotation.audits.associations.choices import AssociationsChoices
from annotation.audits.names.choices import NamesChoices
from annotation.audits.personas.choices import PersonasChoices
from annotation.audits.stop.choices import StopChoices
from annotation.cli import app
from annotation.formats.study_settings import StudySettings
from tests.support.needs import ROOT

VARIABLE = r"(?:BLINDPANEL_[A-Z_]+|(?:DATABASE|REDIS|OPENAI|ANTHROPIC|PROLIFIC)_[A-Z_]*(?:URL|KEY|TOKEN))"
PLACEHOLDER = re.compile(r"<(\w+):(\w+)>")
AUDIT_CHOICES = {
    "names": NamesChoices,
    "stop": StopChoices,
    "personas": PersonasChoices,
    "associations": AssociationsChoices,
}
LONGEST_DEFAULT = 60  # a longer one is wording, which may be improved


def commands(command=None, name="blindpanel"):
    command = command or typer.main.get_command(app)
    yield name
    for position, argument in enumerate((one for one in command.params if one.param_type_name == "argument"), 1):
        yield from _parameter(name, f"argument {position}", argument)
    for option in (one for one in command.params if one.param_type_name == "option"):
        long = max(option.opts, key=len)
        yield from _parameter(name, long, option)
        yield from (f"{name} {long} is also {short}" for short in option.opts if short != long)
        yield from (f"{name} {long} is turned off by {other}" for other in option.secondary_opts)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def _parameter(command, word, parameter):
    name, switch = f"{command} {word}", getattr(parameter, "is_flag", False)
    yield f"{name} is a switch" if switch else name
    if parameter.required:
        yield f"{command} needs {word}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{name} may be repeated"
    if parameter.default is not None and not (switch and not parameter.default):
        yield from _default(name, parameter.default)


def _default(name, value):
    if len(written := json.dumps(value, default=str)) <= LONGEST_DEFAULT:
        yield f"{name} defaults to {written}"


def routes(user, known):
    """Each view is sent a method that none takes, and its refusal lists the others. `known` fills in addresses."""
    for address, view in _views(get_resolver()):
        request = RequestFactory().generic("TRACE", "/")
        request.user, request.session = user, {}
        given = {name: known.get(name, 1 if kind == "int" else "x") for kind, name in PLACEHOLDER.findall(address)}
        try:
            response = view(request, **given)
        except Http404:  # a page that a setting turns on
            response = HttpResponse()
        assert "Allow" in response or response.status_code != 404, f"Say in `known` how to fill in {address}."
        methods = set(response.get("Allow", "GET").split(", ")) - {"HEAD", "OPTIONS"}
        yield from (f"/{PLACEHOLDER.sub(lambda found: f'<{found[1]}>', address)} {method}" for method in methods)


def _views(resolver, prefix=""):
    for route in resolver.url_patterns:
        if isinstance(route, URLResolver):
            yield from _views(route, f"{prefix}{route.pattern}")
        elif route.name != "nowhere":
            yield f"{prefix}{route.pattern}", route.callback


def rest_api():
    """Shapes keep their names, as generated clients make classes of them."""
    schema = SchemaGenerator().get_schema(public=True)
    sent = set()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield (name := f"{path} {method.upper()}")
            yield f"{name} is called {operation['operationId']}"
            for parameter in operation.get("parameters", ()):
                own = f"{parameter['in']} {parameter['name']}"
                yield from _types(f"{name} {own}", parameter["schema"])
                if parameter.get("required"):
                    yield f"{name} needs {own}"
            body = operation.get("requestBody", {})
            if body.get("required"):
                yield f"{name} needs a body"
            for media_type, content in body.get("content", {}).items():
                yield from _types(f"{name} body of {media_type}", content["schema"])
                sent |= _shapes_in(content, schema["components"]["schemas"])
            for status, reply in operation["responses"].items():
                if status < "400":
                    yield f"{name} reply {status}"
                    yield from (f"{name} reply {status} header {header}" for header in reply.get("headers", ()))
                    for media_type, content in reply.get("content", {}).items():
                        yield from _types(f"{name} reply {status} of {media_type}", content["schema"])
    for name, shape in schema["components"]["schemas"].items():
        yield from _shape(name, shape, sent=name in sent)


def _shapes_in(part, shapes):
    names = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(part)))
    return names.union(*(_shapes_in(shapes[name], shapes) for name in names))


def _shape(name, shape, *, sent):
    """One that users send may not gain a required key. One that they get may not stop giving one."""
    yield name
    if "properties" not in shape:
        yield from _types(name, shape)
    for key, inner in shape.get("properties", {}).items():
        yield from _types(f"{name}.{key}", inner)
        if key in shape.get("required", ()):
            yield f"{name} needs {key}" if sent else f"{name}.{key} is always given"


def _types(name, schema):
    """A line for each thing that a value may be, so that allowing more takes none away."""
    if schema.get("default") is not None:
        yield from _default(name, schema["default"])
    if others := [one for word in ("anyOf", "oneOf", "allOf") for one in schema.get(word, ())]:
        for other in others:
            yield from _types(name, other)
    elif "$ref" in schema:
        yield f"{name} is {schema['$ref'].rpartition('/')[2]}"
    elif "enum" in schema or "const" in schema:
        yield from (f"{name} may be {json.dumps(value)}" for value in schema.get("enum") or [schema["const"]])
    elif schema.get("items"):
        yield from _types(f"{name}[]", schema["items"])
    elif isinstance(schema.get("additionalProperties"), dict) and schema["additionalProperties"]:
        yield from _types(f"{name}.*", schema["additionalProperties"])
        yield from _types(f"{name} key", schema["propertyNames"]) if "propertyNames" in schema else ()
    else:
        kinds = schema.get("type", "anything")
        yield from (f"{name} is {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))


def study_file():
    return _settings("study", StudySettings)


def audit_choices():
    """The words that each audit's flags take, and what they default to."""
    for method, model in AUDIT_CHOICES.items():
        lines = _settings(f"blindpanel audit {method}, choices", model)
        yield from (line for line in lines if " may be " in line or " defaults to " in line)


def _settings(title, model):
    """By the keys that a user writes. The classes behind them are internal."""
    schema = model.model_json_schema()

    def keys(name, part):
        if "$ref" in part:
            yield from keys(name, schema["$defs"][part["$ref"].rpartition("/")[2]])
        elif "anyOf" in part:
            yield from (line for one in part["anyOf"] for line in keys(name, one))
        elif "items" in part:
            yield from keys(f"{name}[]", part["items"])
        elif isinstance(part.get("additionalProperties"), dict):
            for key in part.get("propertyNames", {}).get("enum", ["*"]):
                yield from keys(f"{name}.{key}", part["additionalProperties"])
        elif "properties" in part:
            yield name
            yield from (f"{name} needs {key}" for key in part.get("required", ()))
            for key, inner in part["properties"].items():
                yield from keys(f"{name}.{key}", inner)
                yield from _default(f"{name}.{key}", inner["default"]) if inner.get("default") is not None else ()
        elif part.get("type") != "null":  # TOML has none
            yield from _types(name, {key: value for key, value in part.items() if key != "default"})

    return keys(title, schema)


def variables():
    """Those that the code names and the docs explain. Any other is internal."""
    sources = [*ROOT.glob("annotation/**/*.py"), *ROOT.glob("judges/**/*.py")]
    code, docs = ("".join(path.read_text("utf-8") for path in paths) for paths in (sources, ROOT.glob("docs/*.md")))
    return set(re.findall(f'"({VARIABLE})"', code)) & set(re.findall(VARIABLE, docs))


def python_api():
    for word in api.__all__:
        yield (name := f"annotation.api.{word}")
        if inspect.isfunction(function := getattr(api, word)):
            for position, (key, parameter) in enumerate(inspect.signature(function).parameters.items(), 1):
                if parameter.kind != parameter.POSITIONAL_ONLY:
                    yield f"{name} takes {key}"
                if parameter.kind != parameter.KEYWORD_ONLY:
                    yield f"{name} {key} is argument {position}"
                if parameter.default is parameter.empty:
                    yield f"{name} needs {key}"
                elif parameter.default is not None:
                    yield from _default(f"{name} {key}", parameter.default)
