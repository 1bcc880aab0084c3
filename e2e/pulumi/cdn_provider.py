"""A provider that is an executable, and has one remote component."""

import sys
from typing import Any

import pulumi
from pulumi import provider


class Provider(provider.Provider):  # type: ignore[misc, unused-ignore]
    def construct(self, name: str, resource_type: str, inputs: Any, options: Any = None) -> Any:
        component = pulumi.ComponentResource(resource_type, name, None, options)
        own = pulumi.ResourceOptions(parent=component, ignore_changes=["origins[*].originPath"])
        pulumi.CustomResource("edge:index/site:Site", "shop", inputs, own)
        component.register_outputs({})
        return provider.ConstructResult(component.urn, {})


provider.main(Provider("1.0.0"), sys.argv[1:])
