"""Edit and check the security group through the AWS API, without OpenTofu."""

import os
import sys
from typing import Any

import boto3

NOTE = "HTTPS, approved in ticket 4711"
EXPECTED = [
    (22, "10.2.0.0/16", "SSH"),
    (443, "10.0.0.0/8", NOTE),
    (9100, "10.9.0.0/16", "Metrics"),
]


def edit(ec2: Any, group: dict[str, Any]) -> None:
    """Reword the description of the HTTPS rule."""
    (rule,) = (rule for rule in group["IpPermissions"] if rule["FromPort"] == 443)
    rule["IpRanges"][0]["Description"] = NOTE
    ec2.update_security_group_rule_descriptions_ingress(
        GroupId=group["GroupId"], IpPermissions=[rule]
    )


def check(group: dict[str, Any]) -> None:
    """Print the rules, and fail unless they hold both edits and nothing else."""
    rules = sorted(
        (rule["FromPort"], block["CidrIp"], block.get("Description", ""))
        for rule in group["IpPermissions"]
        for block in rule["IpRanges"]
    )
    for port, cidr, description in rules:
        print(f"{port:>5}  {cidr:<12} {description}")
    if rules != EXPECTED:
        sys.exit(f"error: expected {EXPECTED}")


def main() -> None:
    """Run the command that the arguments name."""
    if sys.argv[1:] not in (["edit"], ["check"]):
        sys.exit("usage: outside.py edit|check")
    # The endpoint is required, so that this never falls back to a real account.
    ec2 = boto3.client("ec2", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    filters = [{"Name": "group-name", "Values": ["web"]}]
    (group,) = ec2.describe_security_groups(Filters=filters)["SecurityGroups"]
    if sys.argv[1] == "edit":
        edit(ec2, group)
    else:
        check(group)


if __name__ == "__main__":
    main()
