"""Runs Pulumi on a scenario in a folder and a home of its own, with or without setwise."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import yaml

from harness import CACHE, HERE, SETWISE, Result, Stack

TOOLS = CACHE / "pulumi"
UP = ["up", "--yes", "--skip-preview"]
NEW_ORIGIN = {"originId": "new", "domainName": "new.example.com", "originPath": "/new"}
# Each origin's path in the scenario origins: at first, after NEW_ORIGIN is put first, and if that goes by index.
PATHS_AT_FIRST = {"site": "/v1", "api": ""}
PATHS_BY_ELEMENT = {"new": "/new", "site": "/v1", "api": ""}
PATHS_BY_INDEX = {"new": "/v1", "site": "", "api": ""}


class PulumiStack(Stack):
    """`program` is the scenario's Pulumi.yaml. It is saved before each command."""

    def __init__(self, root: Path, scenario: str, endpoint: str | None = None) -> None:
        super().__init__(root, "pulumi", endpoint)
        self.program: Any = yaml.safe_load((HERE / "pulumi" / scenario / "Pulumi.yaml").read_text())
        self.home = root / ".pulumi"
        self.edge = root / "edge"
        self.edge.mkdir()
        (root / "state").mkdir()
        for plugin in TOOLS.glob("home/plugins/*/*"):
            link = self.home / plugin.relative_to(TOOLS / "home")
            link.parent.mkdir(parents=True)
            link.symlink_to(plugin)
        self.env |= {
            "PATH": f"{TOOLS / 'bin'}:{CACHE / 'python_host/bin'}:/usr/bin:/bin",
            "PULUMI_PYTHON_CMD": sys.executable,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PULUMI_HOME": str(self.home),
            "EDGE_DIR": str(self.edge),
            "PULUMI_BACKEND_URL": f"file://{root / 'state'}",
            "PULUMI_CONFIG_PASSPHRASE": "dummy",
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
            "PULUMI_DISABLE_REGISTRY_RESOLVE": "true",
        }
        self.bare("stack", "init", "dev").ok()

    def add_aws(self, resource_type: str) -> None:
        """Bridges the real AWS provider, for one type."""
        link = self.root / "terraform-provider-aws"
        os.symlink(next((CACHE / "engines/plugins").rglob("terraform-provider-aws*")), link)
        self.bare("package", "add", "terraform-provider", str(link), "--", f"--include={resource_type}").ok()
        self.program = yaml.safe_load((self.folder / "Pulumi.yaml").read_text())

    def properties(self, resource: str = "shop") -> Any:
        return self.program["resources"][resource]["properties"]

    def options(self, resource: str = "shop") -> Any:
        return self.program["resources"][resource].setdefault("options", {})

    def save(self) -> None:
        # The way through JSON parts shared lists, which YAML would write as aliases.
        self.write("Pulumi.yaml", yaml.safe_dump(json.loads(json.dumps(self.program))))

    def execute(self, command: list[str]) -> Result:
        self.save()
        return super().execute(command)

    def command(self, *args: str, restore: bool = True) -> list[str]:
        return [SETWISE, "run", *([] if restore else ["--no-restore"]), "--", "pulumi", *args]

    def run(self, *args: str, restore: bool = True) -> Result:
        result = self.execute(self.command(*args, restore=restore))
        assert list(self.temporary.glob("setwise-*")) == [], result
        return result

    def site(self, name: str) -> Any:
        """What the edge provider's cloud holds."""
        return json.loads((self.edge / f"{name}.json").read_text())

    def paths(self) -> dict[str, str]:
        """The path of each of the shop's origins, in the cloud."""
        return {origin["origin_id"]: origin["origin_path"] for origin in self.site("shop")["origin"]}

    def change_outside(self, old: str, new: str, name: str = "shop") -> None:
        file = self.edge / f"{name}.json"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def saved(self) -> str:
        """All that the backend has stored of the stack as it is now."""
        return next((self.root / "state").glob(".pulumi/stacks/*/dev.json")).read_text()


def changed_step(preview: Result) -> Any:
    """The one step of a `preview --json` that updates or replaces a resource."""
    [step] = [step for step in json.loads(preview.ok().out)["steps"] if step["op"] in ("update", "replace")]
    return step


def entries(preview: Result) -> dict[str, str]:
    """The kind of each entry in the diff of that step."""
    return {path: entry["kind"] for path, entry in changed_step(preview)["detailedDiff"].items()}
