"""Times a preview of 50 resources with and without setwise. Run it through `e2e/run pulumi overhead [ROUNDS]`.

Every resource has an ignoreChanges that follows the element, and an origin that is inserted first. It is timed on
the real AWS provider, and on the tests' own, which starts and answers at once.
"""

import copy
import statistics
import sys
import tempfile
from pathlib import Path

from cloud import running_cloud
from overhead import measure
from pulumi_stack import UP, PulumiStack


def prepare(stack: PulumiStack, name: str) -> None:
    """Deploys 50 copies of the resource, and then puts an origin first in each."""
    resources = stack.program["resources"]
    model = resources.pop(name)
    copies = [copy.deepcopy(model) for _ in range(50)]
    for number, resource in enumerate(copies):
        resources[f"{name}{number}"] = resource
        if "name" in resource["properties"]:
            resource["properties"]["name"] = f"{name}{number}"
    stack.bare(*UP).ok()
    for resource in copies:
        resource["properties"]["origins"].insert(0, {"originId": "new", "domainName": "new.example.com"})
    # This makes the shims, and warms Pulumi's cache of schemas and setwise's of mappings.
    stack.run("preview").ok()


def print_times(provider: str, stack: PulumiStack, rounds: int) -> None:
    bare, proxied = [], []
    for _ in range(rounds):
        bare.append(measure(stack, ["pulumi", "preview"]))
        proxied.append(measure(stack, stack.command("preview")))
    for name in ("wall", "cpu"):
        without, through = (statistics.median(getattr(one, name) for one in runs) for runs in (bare, proxied))
        added = through / without - 1
        print(f"| {provider} | {name} | {without:.2f} | {through:.2f} | {added:+.0%} |", flush=True)


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 7
    print("| Provider | Time | Bare, s | With setwise, s | Added |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="e2e-") as root, running_cloud() as cloud:
        stack = PulumiStack(Path(root), "cloudfront", cloud.endpoint)
        stack.add_aws("aws_cloudfront_distribution")
        prepare(stack, "cdn")
        print_times("AWS", stack, rounds)
    with tempfile.TemporaryDirectory(prefix="e2e-") as root:
        stack = PulumiStack(Path(root), "origins")
        prepare(stack, "shop")
        print_times("The tests' own", stack, rounds)


if __name__ == "__main__":
    main()
