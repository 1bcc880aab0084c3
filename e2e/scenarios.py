"""The stacks in scenarios/, each with its rule, its steps and what the cloud must hold after each.

Every scenario is created, and then changed outside the engine. Its steps follow.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cloud import Cloud
from harness import enforced


@dataclass
class Step:
    # What to change of the variables of the step before.
    variables: dict[str, object]
    # What `Scenario.read` gives after the apply.
    expected: object
    # The planned actions, by address within the scenario, if they are part of the test.
    actions: dict[str, str] | None = None


@dataclass
class Scenario:
    name: str
    rules: str
    read: Callable[[Cloud], object]
    steps: list[Step]
    change_outside: Callable[[Cloud], None] | None = None
    # Whether the bare engine plans a change before the first step, and setwise none.
    differs_at_once: bool = True
    variables: dict[str, object] = field(default_factory=dict)


def distribution(comment: str, cloud: Cloud) -> Any:
    client = cloud.client("cloudfront")
    for item in client.list_distributions()["DistributionList"]["Items"]:
        found = client.get_distribution_config(Id=item["Id"])
        if found["DistributionConfig"]["Comment"] == comment:
            return {
                "Id": item["Id"],
                "IfMatch": found["ETag"],
                "DistributionConfig": found["DistributionConfig"],
            }
    raise LookupError(comment)


def origins(comment: str, cloud: Cloud) -> dict[str, str]:
    items = distribution(comment, cloud)["DistributionConfig"]["Origins"]["Items"]
    return {item["Id"]: item["DomainName"] + item.get("OriginPath", "") for item in items}


def set_origin_paths(comment: str, paths: dict[str, str], cloud: Cloud) -> None:
    update = distribution(comment, cloud)
    for item in update["DistributionConfig"]["Origins"]["Items"]:
        item["OriginPath"] = paths.get(item["Id"], "")
    cloud.client("cloudfront").update_distribution(**update)


def with_origins(name: str, paths: dict[str, str], steps: list[Step]) -> Scenario:
    rules = enforced("aws_cloudfront_distribution", "origin[*].origin_path", f"comment = '{name}'")
    return Scenario(name, rules, partial(origins, name), steps, partial(set_origin_paths, name, paths))


def security_group(name: str, cloud: Cloud) -> Any:
    filters = [{"Name": "tag:Name", "Values": [name]}]
    (group,) = cloud.client("ec2").describe_security_groups(Filters=filters)["SecurityGroups"]
    return group


def descriptions(name: str, cloud: Cloud) -> dict[int, str]:
    rules = security_group(name, cloud)["IpPermissions"]
    return {rule["FromPort"]: rule["IpRanges"][0].get("Description", "") for rule in rules}


def reword_ssh(name: str, cloud: Cloud) -> None:
    group = security_group(name, cloud)
    (rule,) = (rule for rule in group["IpPermissions"] if rule["FromPort"] == 22)
    rule["IpRanges"][0]["Description"] = "outside"
    cloud.client("ec2").update_security_group_rule_descriptions_ingress(
        GroupId=group["GroupId"], IpPermissions=[rule]
    )


def description_rule(name: str) -> str:
    return enforced("aws_security_group", "ingress[*].description", f"tags.Name = '{name}'")


# The rules of a group have no name, so an edited one needs a key.
PORT_KEY = """
[[key]]
type = "aws_security_group"
path = "ingress"
fields = ["from_port"]
where = { tags.Name = "write-only" }
"""


def with_group(name: str, tag: str, steps: list[Step]) -> Scenario:
    return Scenario(name, description_rule(tag), partial(descriptions, tag), steps, partial(reword_ssh, tag))


def make_group_to_import(cloud: Cloud) -> str:
    client = cloud.client("ec2")
    tags = [{"ResourceType": "security-group", "Tags": [{"Key": "Name", "Value": "import"}]}]
    group: str = client.create_security_group(GroupName="g", Description="imported", TagSpecifications=tags)[
        "GroupId"
    ]
    network = {"CidrIp": "10.1.0.0/16", "Description": "outside"}
    rule = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [network]}
    client.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
    return group


def listener(cloud: Cloud) -> Any:
    client = cloud.client("elbv2")
    (balancer,) = client.describe_load_balancers()["LoadBalancers"]
    (found,) = client.describe_listeners(LoadBalancerArn=balancer["LoadBalancerArn"])["Listeners"]
    return found


def group_name(target: dict[str, str]) -> str:
    return target["TargetGroupArn"].split("/")[1][:2]


def weights(cloud: Cloud) -> dict[str, int]:
    found = listener(cloud)
    targets = found["DefaultActions"][0]["ForwardConfig"]["TargetGroups"]
    return {"port": found["Port"]} | {group_name(target): target["Weight"] for target in targets}


def shift_weights(cloud: Cloud) -> None:
    found = listener(cloud)
    for target in found["DefaultActions"][0]["ForwardConfig"]["TargetGroups"]:
        target["Weight"] = {"t0": 30, "t1": 70}[group_name(target)]
    cloud.client("elbv2").modify_listener(
        ListenerArn=found["ListenerArn"], DefaultActions=found["DefaultActions"]
    )


def web_acl(cloud: Cloud) -> Any:
    client = cloud.client("wafv2")
    (summary,) = client.list_web_acls(Scope="REGIONAL")["WebACLs"]
    return client.get_web_acl(Name=summary["Name"], Id=summary["Id"], Scope="REGIONAL")


def rate_limits(cloud: Cloud) -> dict[str, tuple[int, int]]:
    rules = {
        rule["Name"]: rule["Statement"]["RateBasedStatement"] for rule in web_acl(cloud)["WebACL"]["Rules"]
    }
    return {name: (rule["Limit"], rule["EvaluationWindowSec"]) for name, rule in rules.items()}


def lower_login_limit(cloud: Cloud) -> None:
    found = web_acl(cloud)
    update = {
        key: found["WebACL"][key] for key in ["Name", "Id", "DefaultAction", "Rules", "VisibilityConfig"]
    }
    (login,) = (rule for rule in update["Rules"] if rule["Name"] == "login")
    login["Statement"]["RateBasedStatement"]["Limit"] = 777
    cloud.client("wafv2").update_web_acl(Scope="REGIONAL", LockToken=found["LockToken"], **update)


def zone_id(cloud: Cloud) -> Any:
    (zone,) = cloud.client("route53").list_hosted_zones()["HostedZones"]
    return zone["Id"]


def records(cloud: Cloud) -> dict[str, tuple[str, int]]:
    found = cloud.client("route53").list_resource_record_sets(HostedZoneId=zone_id(cloud))[
        "ResourceRecordSets"
    ]
    return {
        one["Name"][0]: (one["ResourceRecords"][0]["Value"], one["TTL"])
        for one in found
        if one["Type"] == "A"
    }


def shorten_ttl(cloud: Cloud) -> None:
    record = {"Name": "a.example.test", "Type": "A", "TTL": 5, "ResourceRecords": [{"Value": "192.0.2.1"}]}
    batch = {"Changes": [{"Action": "UPSERT", "ResourceRecordSet": record}]}
    cloud.client("route53").change_resource_record_sets(HostedZoneId=zone_id(cloud), ChangeBatch=batch)


def lifecycle_rules(cloud: Cloud) -> Any:
    return cloud.client("s3").get_bucket_lifecycle_configuration(Bucket="lifecycle")["Rules"]


def expirations(cloud: Cloud) -> list[tuple[str, int]]:
    return [(rule["ID"], rule["Expiration"]["Days"]) for rule in lifecycle_rules(cloud)]


def keep_logs_longer(cloud: Cloud) -> None:
    rules = lifecycle_rules(cloud)
    rules[0]["Expiration"]["Days"] = 99
    cloud.client("s3").put_bucket_lifecycle_configuration(
        Bucket="lifecycle", LifecycleConfiguration={"Rules": rules}
    )


def parameter_and_rule(cloud: Cloud) -> tuple[str, str, dict[int, str]]:
    client = cloud.client("ssm")
    (described,) = client.describe_parameters()["Parameters"]
    value = client.get_parameter(Name="/write-only", WithDecryption=True)["Parameter"]["Value"]
    return value, described["Description"], descriptions("write-only", cloud)


def log_groups(region: str, cloud: Cloud) -> list[str]:
    return [
        group["logGroupName"] for group in cloud.client("logs", region).describe_log_groups()["logGroups"]
    ]


def regions(cloud: Cloud) -> dict[str, list[str]]:
    found = {region: log_groups(region, cloud) for region in ["us-east-1", "eu-west-1"]}
    return {region: [name for name in names if name.startswith("in-")] for region, names in found.items()}


SITE = "site.s3.us-east-1.amazonaws.com"
EDITED = {"site": f"{SITE}/v42", "api": "api2.example.com/blue"}
LIMITS = {"login": (777, 120), "all": (2000, 300)}
WEIGHTS = {"port": 81, "t0": 30, "t1": 70}

SCENARIOS = [
    with_origins(
        "cloudfront",
        {"site": "/v42", "api": "/blue"},
        [
            Step({"api": "api2.example.com"}, EDITED, {"aws_cloudfront_distribution.d": "update"}),
            Step({"extra": ["aaa"]}, EDITED | {"aaa": "aaa.example.com/new"}),
            Step({"extra": []}, EDITED),
        ],
    ),
    with_origins(
        "false-rejection",
        {"site": "/v42", "api": "/blue"},
        [
            Step({"turn": 2}, EDITED | {"alb": "alb.example.com", "api": "api.example.com/blue"}),
            Step({"turn": 3, "api": "api2.example.com"}, EDITED | {"alb": "alb.example.com"}),
        ],
    ),
    with_origins(
        "unknown-key",
        {"site": "/a", "other": "/b"},
        [Step({"turn": 2}, {"site": f"{SITE}/a", "other": "other.s3.us-east-1.amazonaws.com/b"})],
    ),
    Scenario(
        "perpetual",
        enforced("aws_cloudfront_distribution", "origin[*].s3_origin_config", "comment = 'perpetual'"),
        partial(origins, "perpetual"),
        [Step({}, {"site": SITE}, {})],
    ),
    with_group(
        "security-group",
        "web",
        [
            Step({"https": 8443, "extra": ["80"]}, {22: "outside", 8443: "https", 80: "p80"}),
            Step({"extra": []}, {22: "outside", 8443: "https"}),
            Step({"about": "new"}, {22: "ssh", 8443: "https"}, {"aws_security_group.g": "replace"}),
        ],
    ),
    with_group(
        "unknown-ignored",
        "unknown-ignored",
        [Step({"turn": 2}, {22: "outside"}, {"terraform_data.text": "replace"})],
    ),
    Scenario(
        "import", description_rule("import"), partial(descriptions, "import"), [Step({}, {22: "outside"}, {})]
    ),
    Scenario(
        "scoped",
        description_rule("a"),
        lambda cloud: {name: descriptions(name, cloud)[22] for name in "ab"},
        [Step({"about": "other"}, {"a": "ssh", "b": "other"}, {'aws_security_group.g["b"]': "update"})],
        differs_at_once=False,
    ),
    Scenario(
        "listener",
        enforced("aws_lb_listener", "default_action[*].forward[*].target_group[*].weight"),
        weights,
        [
            Step({"port": 81, "sticky": 120}, WEIGHTS),
            Step({"n": 3}, WEIGHTS | {"t2": 5}),
            Step({"n": 2}, WEIGHTS),
        ],
        shift_weights,
    ),
    Scenario(
        "waf",
        enforced("aws_wafv2_web_acl", "rule[*].statement[*].rate_based_statement[*].limit"),
        rate_limits,
        [
            Step({"window": 120}, LIMITS),
            Step({"extra": ["c"]}, LIMITS | {"c": (3000, 300)}),
            Step({"extra": []}, LIMITS),
        ],
        lower_login_limit,
    ),
    Scenario(
        "records",
        enforced("aws_route53_records_exclusive", "resource_record_set[*].ttl"),
        records,
        [Step({"a": "192.0.2.9"}, {"a": ("192.0.2.9", 5), "b": ("192.0.2.2", 300)})],
        shorten_ttl,
    ),
    Scenario(
        "lifecycle",
        enforced("aws_s3_bucket_lifecycle_configuration", "rule[*].expiration[*].days"),
        expirations,
        [Step({"ids": ["new", "logs", "tmp"]}, [("new", 1), ("logs", 99), ("tmp", 7)])],
        keep_logs_longer,
    ),
    Scenario(
        "write-only",
        enforced("aws_ssm_parameter", "description") + description_rule("write-only") + PORT_KEY,
        parameter_and_rule,
        [Step({"turn": 2}, ("secret-2", "turn 1", {22: "outside"}))],
        partial(reword_ssh, "write-only"),
    ),
    Scenario(
        "framework-default",
        enforced("random_string", "special"),
        lambda cloud: [name for name in log_groups("us-east-1", cloud) if name.startswith("special-")],
        [Step({"special": None}, ["special-false"], {})],
        differs_at_once=False,
        variables={"special": False},
    ),
    Scenario(
        "aliases",
        "",
        regions,
        [Step({}, {"us-east-1": ["in-east"], "eu-west-1": ["in-west"]}, {})],
        differs_at_once=False,
    ),
]
