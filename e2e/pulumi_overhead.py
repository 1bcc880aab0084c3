"""Times a preview of 50 resources with and without setwise. Run it through `e2e/run pulumi overhead [ROUNDS]`.

Every resource has an ignoreChanges that follows the element, and an origin that is inserted first.
"""

import copy
import statistics
import sys
import tempfile
from pathlib import Path

from overhead import measure
from pulumi_stack import UP, PulumiStack


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 7
    with tempfile.TemporaryDirectory(prefix="e2e-") as root:
        stack = PulumiStack(Path(root), "origins")
        resources = stack.program["resources"]
        shop = resources.pop("shop")
        for number in range(50):
            resources[f"shop{number}"] = copy.deepcopy(shop)
            resources[f"shop{number}"]["properties"]["name"] = f"shop{number}"
        stack.bare(*UP).ok()
        for site in resources.values():
            site["properties"]["origins"].insert(0, {"originId": "new", "domainName": "new.example.com"})
        # This makes the shims, and warms the schema cache.
        stack.run("preview").ok()
        bare, proxied = [], []
        for _ in range(rounds):
            bare.append(measure(stack, ["pulumi", "preview"]))
            proxied.append(measure(stack, stack.command("preview")))

    print("| Time | Bare, s | With setwise, s | Added |\n|---|--:|--:|--:|")
    for name in ("wall", "cpu"):
        without, through = (statistics.median(getattr(one, name) for one in runs) for runs in (bare, proxied))
        print(f"| {name} | {without:.2f} | {through:.2f} | {through / without - 1:+.0%} |")


if __name__ == "__main__":
    main()
