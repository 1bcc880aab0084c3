#!/usr/bin/env python3
"""Write the catalogue's Kubernetes and CloudFormation schemas.

Each schema is cut down to the keywords that setwise reads, and compressed on its own, so that a run
inflates only the types that it meets. A bundle is one line `NAME LENGTH` for each type, an empty
line, and then the types' zlib-compressed JSON in the same order.
"""

import argparse
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

Json = dict[str, Any]

KIND = "x-kubernetes-group-version-kind"
OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
REFERENCE_PREFIX = "#/definitions/"
CHOICES = ("allOf", "anyOf", "oneOf")
KEPT_KEYWORDS = (
    "$ref",
    "type",
    "insertionOrder",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-patch-merge-key",
    "x-kubernetes-patch-strategy",
    "x-kubernetes-preserve-unknown-fields",
)

CFN_LINT_SCHEMAS = "cfnlint/data/schemas"
# Regions differ a little, and this one gets new properties first.
FIRST_REGION = "us-east-1"


def compact(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":"), sort_keys=True).encode()


def write_bundle(path: Path, schemas: dict[str, Json]) -> None:
    index = ""
    body = b""
    for name, schema in sorted(schemas.items()):
        entry = zlib.compress(compact(schema), level=9)
        index += f"{name} {len(entry)}\n"
        body += entry
    path.write_bytes(f"{index}\n".encode() + body)
    print(f"{path.name}: {len(schemas)} types, {path.stat().st_size} bytes")


def resolve(schema: Json, definitions: Json) -> Json:
    while "$ref" in schema:
        schema = definitions.get(schema["$ref"].removeprefix(REFERENCE_PREFIX), {})
    return schema


def reduce(schema: Any, definitions: Json) -> Json:
    """Keep what says which shape a value has. A value of several shapes may be anything."""
    if not isinstance(schema, dict) or isinstance(schema.get("type"), list):
        return {}
    if "$ref" in schema and not resolve(schema, definitions):
        return {}
    reduced = {word: schema[word] for word in KEPT_KEYWORDS if word in schema}
    if "items" in schema and "prefixItems" not in schema:
        reduced["items"] = reduce(schema["items"], definitions)
    if properties := properties_of(schema, definitions):
        reduced["properties"] = properties
    entries = list(schema.get("patternProperties", {}).values())
    if isinstance(schema.get("additionalProperties"), dict):
        entries.append(schema["additionalProperties"])
    if len(entries) == 1:
        reduced["additionalProperties"] = reduce(entries[0], definitions)
        reduced.setdefault("type", "object")
    return reduced


def properties_of(schema: Json, definitions: Json) -> Json:
    """Return an object's properties, with those of the objects that it is a choice of."""
    properties = {
        name: reduce(inner, definitions)
        for name, inner in schema.get("properties", {}).items()
    }
    branches = [
        resolve(branch, definitions)
        for word in CHOICES
        for branch in schema.get(word, [])
    ]
    if any(branch.get("type", "object") != "object" for branch in branches):
        return properties
    of_branches: Json = {}
    for branch in branches:
        for name, inner in properties_of(branch, definitions).items():
            # Where two branches disagree on a property, it may be anything.
            of_branches[name] = inner if of_branches.get(name, inner) == inner else {}
    return of_branches | properties


def references_in(value: Any) -> list[str]:
    if not isinstance(value, dict):
        return []
    names = [name for inner in value.values() for name in references_in(inner)]
    if isinstance(value.get("$ref"), str):
        names.append(value["$ref"].removeprefix(REFERENCE_PREFIX))
    return names


def definitions_used(schema: Json, definitions: Json) -> Json:
    """Return, reduced, the definitions that a reduced schema leads to."""
    used: Json = {}
    pending = references_in(schema)
    while pending:
        name = pending.pop()
        if name not in used:
            used[name] = reduce(definitions[name], definitions)
            pending += references_in(used[name])
    return used


def kubernetes_kinds(openapi: Json) -> dict[str, Json]:
    """Return for each kind of object an OpenAPI document that describes it alone."""
    definitions = openapi["definitions"]
    with_status = [
        path["get"][KIND]
        for name, path in openapi["paths"].items()
        if name.endswith("/status")
    ]
    documents = {}
    for name, definition in definitions.items():
        metadata = definition.get("properties", {}).get("metadata", {})
        if references_in(metadata) != [OBJECT_META]:
            continue
        for kind in definition.get(KIND, []):
            used = definitions_used({"$ref": name}, definitions)
            used[name][KIND] = [kind]
            path = "/status" if kind in with_status else "/"
            parts = [kind["group"], kind["version"], kind["kind"]]
            documents["/".join(parts).removeprefix("/")] = {
                "swagger": "2.0",
                "paths": {path: {"get": {KIND: kind}}},
                "definitions": used,
            }
    return documents


def object_metadata(openapi: Json) -> Json:
    """Return the JSON Schema of the `metadata` that every object has."""
    schema = {"$ref": REFERENCE_PREFIX + OBJECT_META}
    return schema | {"definitions": definitions_used(schema, openapi["definitions"])}


def cloudformation_type(schema: Json) -> Json:
    definitions = schema.get("definitions", {})
    properties = properties_of(schema, definitions)
    for name, inner in properties.items():
        if f"/properties/{name}" in schema.get("readOnlyProperties", []):
            inner["readOnly"] = True
    reduced: Json = {"type": "object", "properties": properties}
    return reduced | {"definitions": definitions_used(reduced, definitions)}


def cloudformation_schemas(wheel: Path) -> dict[str, Json]:
    """Return the whole schema of each resource type that any region has."""
    with zipfile.ZipFile(wheel) as archive:
        folder = f"{CFN_LINT_SCHEMAS}/providers/"
        regions = sorted(name for name in archive.namelist() if name.startswith(folder))
        files: dict[str, str] = {}
        for region in [*regions, f"{folder}{FIRST_REGION}.json"]:
            files |= json.loads(archive.read(region))
        return {
            name: json.loads(archive.read(f"{CFN_LINT_SCHEMAS}/resources/{file}.json"))
            for name, file in files.items()
        }


def fixed_fields(schemas: dict[str, Json]) -> str:
    """Return the properties whose edit replaces a resource, as fixed.tsv has them."""
    endings = {"createOnlyProperties": "", "conditionalCreateOnlyProperties": "?"}
    lines = ""
    for name, schema in sorted(schemas.items()):
        paths = [
            pointer.removeprefix("/properties/").replace("/", ".") + ending
            for keyword, ending in endings.items()
            for pointer in schema.get(keyword, [])
        ]
        if paths:
            lines += f"{name}\t{' '.join(paths)}\n"
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--openapi", type=Path, required=True, help="an API server's /openapi/v2"
    )
    parser.add_argument("--cfn-lint", type=Path, required=True, help="cfn-lint's wheel")
    parser.add_argument("--output", type=Path, required=True, help="folder to write to")
    arguments = parser.parse_args()

    openapi = json.loads(arguments.openapi.read_bytes())
    folder = arguments.output
    write_bundle(folder / "kubernetes.bundle", kubernetes_kinds(openapi))
    metadata = compact(object_metadata(openapi)) + b"\n"
    (folder / "kubernetes-metadata.json").write_bytes(metadata)
    schemas = cloudformation_schemas(arguments.cfn_lint)
    types = {name: cloudformation_type(schema) for name, schema in schemas.items()}
    write_bundle(folder / "cloudformation.bundle", types)
    (folder / "cloudformation-fixed.tsv").write_text(fixed_fields(schemas))


if __name__ == "__main__":
    main()
