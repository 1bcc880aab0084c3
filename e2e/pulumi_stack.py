"""Runs Pulumi on a scenario in a folder and a home of its own, with or without setwise."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from harness import CACHE, HERE, SETWISE, Result, Stack

TOOLS = CACHE / "pulumi"
UP = ["up", "--yes", "--skip-preview"]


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
            "PATH": f"{TOOLS / 'bin'}:/usr/bin:/bin",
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
