"""One site, whose origins and surroundings program.json gives."""

import json
import os
from pathlib import Path
from typing import Any

import pulumi
from pulumi import dynamic

settings: dict[str, Any] = json.loads(Path("program.json").read_text())


class FileProvider(dynamic.ResourceProvider):  # type: ignore[misc, unused-ignore]
    """A provider that is not bridged, and has no schema. Its cloud is a file with the origins."""

    def create(self, inputs: Any) -> Any:
        return dynamic.CreateResult("shop", self.write(inputs))

    def update(self, identifier: str, outputs: Any, inputs: Any) -> Any:
        return dynamic.UpdateResult(self.write(inputs))

    def write(self, inputs: Any) -> Any:
        Path(os.environ["EDGE_DIR"], "shop.json").write_text(json.dumps(inputs["origins"]))
        return inputs


class File(dynamic.Resource):  # type: ignore[misc, unused-ignore]
    """The SDK takes a resource's type from its class."""


def add_tags(args: Any) -> Any:
    return pulumi.ResourceTransformResult(dict(args.props) | {"tags": {"team": "web"}}, args.opts)


def add_tags_in_the_program(args: Any) -> Any:
    return pulumi.ResourceTransformationResult(dict(args.props) | {"tags": {"team": "web"}}, args.opts)


def options_of(owner: str) -> Any:
    """The transforms that program.json asks for on the component or on the site."""
    return pulumi.ResourceOptions(
        transforms=[add_tags] if settings.get("transform") == owner else None,
        transformations=[add_tags_in_the_program] if settings.get("transformation") == owner else None,
    )


if settings.get("transform") == "stack":
    pulumi.runtime.register_resource_transform(add_tags)

for origin in settings["origins"]:
    if "headers" in origin and not settings.get("plain_headers"):
        origin["headers"] = pulumi.Output.secret(origin["headers"])
properties = {"name": "shop", "origins": settings["origins"]}
ignored = settings.get("ignored", ["origins[*].originPath"])
if settings.get("native"):
    options = pulumi.ResourceOptions(ignore_changes=ignored, replace_on_changes=settings.get("replaced_by"))
    File(FileProvider(), "shop", properties, options)
elif settings.get("remote"):
    pulumi.ComponentResource("cdn:index:Cdn", "cdn", properties, options_of("component"), remote=True)
else:
    component = pulumi.ComponentResource("local:index:Cdn", "cdn", None, options_of("component"))
    own = pulumi.ResourceOptions(parent=component, ignore_changes=ignored)
    pulumi.CustomResource("edge:index/site:Site", "shop", properties, own.merge(options_of("site")))
    component.register_outputs({})
