#!/usr/bin/env python3
"""Write the table that maps Pulumi resource tokens onto Terraform resource types.

The naming rule maps `PKG:MODULE/name:Name` onto the only type that equals prefix, module and
name, ignoring case and underscores. The table holds what that rule misses or gets wrong.
A wrong schema can hide a change, so a token without strong evidence stays unmapped.
"""

import argparse
import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Types = dict[str, frozenset[str]]

PREFIXES = {"azure": "azurerm", "gcp": "google"}

# Properties that only one side lists, or that the bridge renames everywhere.
IGNORED = {"id", "timeouts", "pulumi_labels", "terraform_labels"}

# Least property agreement for a match by the naming rule, and for any other pair.
MIN_RULE_AGREEMENT = 0.6
MIN_AGREEMENT = 0.8
# Least name likeness, and least lead in agreement plus likeness over any rival.
MIN_LIKENESS = 0.5
MIN_MARGIN = 0.1

# How Terraform spells a module, where that differs.
MODULES = {
    "aws:amp": "prometheus",
    "aws:cfg": "config",
    "aws:costexplorer": "ce",
    "aws:directconnect": "dx",
    "aws:opensearchingest": "osis",
    "aws:rds": "db",
    "azure:appinsights": "application_insights",
    "azure:avs": "vmware",
    "azure:compute": "virtual_machine",
    "azure:containerservice": "container_kubernetes",
    "azure:desktopvirtualization": "virtual_desktop",
    "azure:domainservices": "active_directory_domain_service",
    "azure:iot": "iothub",
    "azure:operationalinsights": "log_analytics",
    "azure:waf": "web_application_firewall",
    "gcp:applicationintegration": "integrations",
    "gcp:backupdisasterrecovery": "backup_dr",
    "gcp:certificateauthority": "privateca",
    "gcp:cloudfunctionsv2": "cloudfunctions2",
    "gcp:diagflow": "dialogflow",
    "gcp:securitycenter": "scc",
}

# Packages whose aliases for removed classes are plain renames. Azure's also lead from a removed
# Terraform type to its successor, which has another schema.
RENAMING_PACKAGES = {"aws", "gcp"}

# Pairs that the scores cannot settle: abbreviations, misspellings and types with equal schemas.
EXPLICIT = {
    "aws:alb:LoadBalancer": "aws_alb",
    "aws:cloudwatch:OtelEnrichment": "aws_cloudwatch_otel_enrichment",
    "aws:directconnect:HostedTransitVirtualInterfaceAcceptor": (
        "aws_dx_hosted_transit_virtual_interface_accepter"
    ),
    "aws:directconnect:LinkAggregationGroup": "aws_dx_lag",
    "aws:lb:LoadBalancer": "aws_lb",
    "azure:compute:RestorePointCollection": "azurerm_virtual_machine_restore_point_collection",
    "azure:iot:IotHubCertificate": "azurerm_iothub_dps_certificate",
    "gcp:containeranalysis:Occurence": "google_container_analysis_occurrence",
    "gcp:securitycenter:V2OrganizationSccBigQueryExport": (
        "google_scc_v2_organization_scc_big_query_export"
    ),
    "gcp:securitycenter:V2OrganizationSccBigQueryExports": (
        "google_scc_v2_organization_scc_big_query_exports"
    ),
}


@dataclass(frozen=True)
class Resource:
    """A resource class of an SDK."""

    properties: frozenset[str]
    aliases: frozenset[str]


@dataclass(frozen=True)
class Sdk:
    """The resource classes of one wheel, by `PKG:MODULE:Name`."""

    package: str
    version: str
    resources: dict[str, Resource]


def squash(name: str) -> str:
    return name.replace("_", "").lower()


def stem(name: str) -> str:
    """Reduce a name to a form that its singular and plural share."""
    return re.sub(r"(ies|ys?|[es]+)$", "", squash(name))


def stems(names: list[str]) -> frozenset[str]:
    return frozenset(stem(name) for name in names if name not in IGNORED)


def table_key(token: str) -> str:
    return re.sub(r"/[^:]*", "", token)


def read_sdk(wheel: Path) -> Sdk:
    distribution, version = wheel.name.split("-")[:2]
    resources = {}
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.namelist():
            if not member.endswith(".py"):
                continue
            source = archive.read(member).decode()
            body = source.partition("(pulumi.CustomResource):")[2]
            if token := re.search(r"__self__\)\.__init__\(\s+'([^']+)'", body):
                properties = re.findall(r"def (\w+)\(self\) -> pulumi\.Output", body)
                aliases = re.findall(r'pulumi\.Alias\(type_="([^"]+)"', body)
                resources[table_key(token[1])] = Resource(
                    stems(properties), frozenset(map(table_key, aliases))
                )
    if not resources:
        raise SystemExit(f"{wheel}: no resource classes found")
    return Sdk(distribution.partition("_")[2], version, resources)


def read_types(schema: dict[str, Any], prefix: str) -> Types:
    """Return the top-level properties of each resource type of one provider."""
    types = {}
    for address, provider in schema["provider_schemas"].items():
        if address.rpartition("/")[2] == prefix:
            for name, resource in provider["resource_schemas"].items():
                block = resource["block"]
                types[name] = stems(
                    [*block.get("attributes", {}), *block.get("block_types", {})]
                )
    if not types:
        raise SystemExit(f"the schema has no resource types for {prefix}")
    return types


def agreement(left: frozenset[str], right: frozenset[str]) -> float:
    """Return the Dice coefficient of two sets of property names."""
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 1.0


def share_within(words: list[str], text: str) -> float:
    return sum(stem(word) in text for word in words) / len(words)


def likeness(key: str, type_name: str) -> float:
    """Score from 0 to 1 how far the words of each name occur in the other."""
    package, module, name = key.split(":")
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", name)
    type_words = type_name.split("_")[1:]
    spelling = squash(module + MODULES.get(f"{package}:{module}", "") + name)
    return (
        share_within(words, "".join(type_words)) + share_within(type_words, spelling)
    ) / 2


def match_by_rule(keys: set[str], types: Types, prefix: str) -> dict[str, str]:
    by_spelling: dict[str, list[str]] = {}
    for type_name in types:
        by_spelling.setdefault(squash(type_name), []).append(type_name)
    matches = {}
    for key in keys:
        _, module, name = key.split(":")
        found = by_spelling.get(
            squash(prefix + ("" if module == "index" else module) + name), []
        )
        if len(found) == 1:
            matches[key] = found[0]
    return matches


def confirms_rule(resource: Resource, type_name: str, types: Types) -> bool:
    """Tell whether the properties fit the type, and no other type clearly better."""
    agrees = agreement(resource.properties, types[type_name])
    best = max(
        agreement(resource.properties, properties) for properties in types.values()
    )
    return agrees >= MIN_RULE_AGREEMENT and best - agrees < MIN_MARGIN


def clear_winner(scores: dict[str, float]) -> str | None:
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if not ranked or (
        len(ranked) > 1 and scores[ranked[0]] - scores[ranked[1]] < MIN_MARGIN
    ):
        return None
    return ranked[0]


def match_by_evidence(resources: dict[str, Resource], types: Types) -> dict[str, str]:
    """Pair each token and type that are clearly each other's best candidate.

    Both directions matter: an SDK has tokens whose type the schema lacks, and many types, such
    as Google's IAM members, have the same properties.
    """
    by_key: dict[str, dict[str, float]] = {key: {} for key in resources}
    by_type: dict[str, dict[str, float]] = {type_name: {} for type_name in types}
    for key, resource in resources.items():
        for type_name, properties in types.items():
            agrees = agreement(resource.properties, properties)
            if agrees >= MIN_AGREEMENT - MIN_MARGIN:
                score = agrees + likeness(key, type_name)
                by_key[key][type_name] = by_type[type_name][key] = score
    return {
        key: best
        for key, scores in by_key.items()
        if (best := clear_winner(scores))
        and clear_winner(by_type[best]) == key
        and agreement(resources[key].properties, types[best]) >= MIN_AGREEMENT
        and likeness(key, best) >= MIN_LIKENESS
    }


def former_names(sdk: Sdk) -> dict[str, str]:
    """Map each token that is another name for a class onto the token of that class."""
    names = {}
    for key, resource in sdk.resources.items():
        for alias in resource.aliases - {key}:
            if former := sdk.resources.get(alias):
                if former.properties == resource.properties:
                    names[alias] = key
            elif sdk.package in RENAMING_PACKAGES:
                names[alias] = key
    return names


def resolve(sdk: Sdk, types: Types, rule: dict[str, str]) -> dict[str, str]:
    """Return the type of every token that has one."""
    former = former_names(sdk)
    current = {
        key: resource for key, resource in sdk.resources.items() if key not in former
    }
    mapping = {
        key: rule[key]
        for key, resource in current.items()
        if key in rule and confirms_rule(resource, rule[key], types)
    }
    for key, type_name in EXPLICIT.items():
        if key in sdk.resources and type_name in types:
            mapping[key] = type_name
    taken = set(mapping.values())
    mapping |= match_by_evidence(
        {key: current[key] for key in current.keys() - mapping.keys()},
        {type_name: types[type_name] for type_name in types.keys() - taken},
    )
    return {
        alias: mapping[key] for alias, key in former.items() if key in mapping
    } | mapping


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--schema",
        type=Path,
        required=True,
        help="output of `terraform providers schema -json`",
    )
    parser.add_argument("--output", type=Path, required=True, help="table to write")
    parser.add_argument(
        "wheels", type=Path, nargs="+", help="wheels of Pulumi's Python SDKs"
    )
    arguments = parser.parse_args()

    schema = json.loads(arguments.schema.read_bytes())
    header = [
        "# Pulumi tokens that the naming rule misses or gets wrong; `-` means no schema.",
        "# Generated by scripts/pulumi_tokens.py from:",
    ]
    rows = []
    for wheel in sorted(arguments.wheels, key=lambda path: path.name):
        sdk = read_sdk(wheel)
        prefix = PREFIXES.get(sdk.package, sdk.package)
        types = read_types(schema, prefix)
        rule = match_by_rule({*sdk.resources, *former_names(sdk)}, types, prefix)
        mapping = resolve(sdk, types, rule)
        exceptions = [
            key for key in rule | mapping if rule.get(key) != mapping.get(key)
        ]
        rows += [f"{key}\t{mapping.get(key, '-')}" for key in exceptions]
        source = f"{wheel.name.partition('_')[0]}-{sdk.package} {sdk.version}"
        header.append(f"# {source}")
        reached = len(set(mapping.values()))
        print(
            f"{source}: {reached} of {len(types)} {prefix} types"
            f" ({reached / len(types):.1%}), {len(exceptions)} table rows"
        )
    text = "".join(f"{line}\n" for line in header + sorted(rows))
    arguments.output.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
