"""Tells drf-spectacular what each operation declares."""

import inspect
from typing import Annotated, Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic import BaseModel, ConfigDict, WithJsonSchema, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from annotation.rest.base import Operation
from annotation.rest.parsing import FORM, JSON
from annotation.rest.shapes import Body, Error, file_fields

ERRORS = {
    400: "The request is wrong, or cannot be carried out.",
    401: "The token is missing or unknown.",
    403: "The caller's role in the team is too low.",
    404: "It does not exist, or is another team's.",
    413: "The body is too large.",
    415: "The body's Content-Type is wrong.",
    429: "There have been too many requests. Retry-After gives the seconds to wait.",
    500: "A fault on the server.",
    503: "The database cannot be used just now. Retry-After gives the seconds to wait.",
}
OF_BODIES = (413, 415)
File = Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})]


class _Untitled(GenerateJsonSchema):
    """Client generators would make a type for every titled field."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(model: type[BaseModel], mode: JsonSchemaMode) -> dict[str, Any]:
    return model.model_json_schema(ref_template="#/components/schemas/{model}", schema_generator=_Untitled, mode=mode)


class Models(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    """The library's own extension describes a request as if it were a reply."""

    target_class = "pydantic.BaseModel"
    match_subclasses = True
    priority = 1

    def get_name(self, auto_schema: AutoSchema, direction: str) -> str:
        return str(self.target.__name__)

    def get_identity(self, auto_schema: AutoSchema, direction: str) -> str:
        return self.get_name(auto_schema, direction)

    def map_serializer(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        schema = json_schema(self.target, "validation" if direction == "request" else "serialization")
        for name, part in schema.pop("$defs", {}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name)  # type: ignore[no-untyped-call]
            auto_schema.registry.register_on_missing(component)
        return schema


class Tokens(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "annotation.rest.tokens.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "`Authorization: Token …` is accepted too."}


class Declared(AutoSchema):
    @property
    def declared(self) -> Operation:
        return vars(self._handler)["operation"]  # type: ignore[no-any-return]

    @property
    def _handler(self) -> Any:
        return getattr(type(self.view), self.method.lower())

    def get_operation_id(self) -> str:
        return self.declared.name

    def get_summary(self) -> str:
        return (inspect.getdoc(self._handler) or "").partition("\n\n")[0]

    def get_description(self) -> str:  # type: ignore[override]
        return " ".join((inspect.getdoc(self._handler) or "").partition("\n\n")[2].split())

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2].partition("_")[0]]

    def get_extensions(self) -> dict[str, Any]:
        return {"x-role": self.declared.role.value}

    def get_override_parameters(self) -> list[Any]:
        formats = getattr(self.view, "formats", None)
        parameters = [OpenApiParameter("extension", str, "path", enum=formats)] if formats else []
        query = json_schema(self.declared.query, "validation")
        _drop_nulls(query)
        for name, field in query["properties"].items():
            about, required = field.pop("description", ""), name in query.get("required", ())
            parameters.append(OpenApiParameter(name, field, description=about, required=required))
        for name, about in self.declared.headers.items():
            parameters.append(OpenApiParameter(name, str, "header", description=about, response=[200]))
        return parameters

    def get_request_serializer(self) -> Any:
        body = self.declared.body
        return body and {JSON: body} | ({FORM: _as_form(body)} if file_fields(body) else {})

    def get_response_serializers(self) -> Any:
        declared, replies = self.declared, dict[Any, Any]()
        for media_type, shape in (declared.files or {JSON: declared.reply}).items():
            file = OpenApiTypes.STR if media_type.startswith("text/") else OpenApiTypes.BINARY
            content = shape or (file if declared.files else None)
            replies[declared.status, media_type] = OpenApiResponse(content, "Done.")
        errors = {status: about for status, about in ERRORS.items() if declared.body or status not in OF_BODIES}
        return replies | {status: OpenApiResponse(Error, about) for status, about in errors.items()}

    def _get_request_for_media_type(self, serializer: Any, direction: Any = "request") -> tuple[Any, bool]:
        # The library would give a PATCH's body a second name, and drop what it requires.
        component = self.resolve_serializer(serializer, direction)
        # openapi-python-client 0.29 writes a broken module for a required body that has two media types.
        return component.ref, not file_fields(serializer) and "required" in component.schema


def _drop_nulls(schema: dict[str, Any]) -> None:
    """A query or a form has no null: the parameter or the part is left out."""
    for name, field in schema["properties"].items():
        wanted = field.pop("anyOf", [{}])[0]
        schema["properties"][name] = wanted | {key: value for key, value in field.items() if value is not None}


def _as_form(body: type[Body]) -> type[Body]:
    class Form(body):  # type: ignore[valid-type,misc]
        model_config = ConfigDict(json_schema_extra=_drop_nulls, use_attribute_docstrings=False)

    fields = body.model_fields
    files: dict[str, Any] = {name: (File, ... if fields[name].is_required() else None) for name in file_fields(body)}
    about = "The same as a form. A table is a CSV, TSV, XLSX, JSON, JSONL or Parquet file, and an object is JSON."
    return create_model(f"{body.__name__}Multipart", __base__=Form, __doc__=about, **files)
