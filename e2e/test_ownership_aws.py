"""Other owners of the AWS provider's resources. Each command is slow, so one stack has them all."""

import pytest

from cloud import PROVIDER, running_cloud
from harness import Stack, enforced, required_providers
from web_acl import resource, rule

BACKEND = """
terraform {
  backend "s3" {
    bucket                      = "states"
    key                         = "shared"
    region                      = "us-east-1"
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}
"""
RESOURCES = """
variable "turn" { default = 1 }
resource "aws_security_group" "inline" {
  name = "inline"
  ingress {
    from_port   = 1000 + var.turn
    to_port     = 1000 + var.turn
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/16"]
  }
}
resource "aws_security_group" "unmanaged" { name = "unmanaged" }
resource "aws_cloudwatch_log_group" "logs" { name = "logs" }
resource "aws_s3_bucket" "assets" { bucket = "assets" }
resource "aws_ecs_task_definition" "api" {
  count                 = 2
  family                = "api-${count.index}"
  network_mode          = "bridge"
  track_latest          = true
  container_definitions = jsonencode([{ name = "app", image = "app:0", memory = 64 * var.turn }])
}
"""
RULES = [
    enforced("aws_wafv2_web_acl", 'rule[name~"incident-*"]'),
    enforced("aws_security_group", 'ingress[description~"controller/*"]'),
    enforced("aws_s3_bucket", 'lifecycle_rule[id~"theirs*"]'),
    enforced("aws_*", 'tags[~"scanner:*"]'),
    enforced("aws_ecs_task_definition", 'container_definitions[name="app"].image')
    + 'on_replace = "keep"\naddress = "*.api[0]"\n',
]
SEEN = {"SampledRequestsEnabled": False, "CloudWatchMetricsEnabled": False, "MetricName": "outside"}


def acl_of(waf):
    [summary] = waf.list_web_acls(Scope="REGIONAL")["WebACLs"]
    place = {"Name": "main", "Scope": "REGIONAL", "Id": summary["Id"]}
    return place, waf.get_web_acl(**place)


def change_outside(cloud):
    """Each resource gains something that a rule selects, and something that none does."""
    waf, ec2, ecs = (cloud.client(name) for name in ["wafv2", "ec2", "ecs"])
    place, found = acl_of(waf)
    blocked = {"Action": {"Block": {}}, "Statement": {"GeoMatchStatement": {"CountryCodes": ["AQ"]}}}
    added = [
        blocked | {"Name": name, "Priority": number, "VisibilityConfig": SEEN}
        for number, name in enumerate(["incident-1", "stranger"], 50)
    ]
    parts = {name: found["WebACL"][name] for name in ["DefaultAction", "VisibilityConfig"]}
    waf.update_web_acl(**place, **parts, LockToken=found["LockToken"], Rules=added)
    for group in ["inline", "unmanaged"]:
        for port, note in [(8080, "controller/health"), (3389, "by hand")]:
            ranges = [{"CidrIp": "10.9.0.0/16", "Description": note}]
            allowed = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": ranges}
            ec2.authorize_security_group_ingress(GroupName=group, IpPermissions=[allowed])
    expiries = [
        {"ID": name, "Status": "Enabled", "Filter": {"Prefix": name}, "Expiration": {"Days": 9}}
        for name in ["theirs", "other"]
    ]
    cloud.client("s3").put_bucket_lifecycle_configuration(
        Bucket="assets", LifecycleConfiguration={"Rules": expiries}
    )
    cloud.client("logs").tag_log_group(logGroupName="logs", tags={"scanner:risk": "low", "stray": "1"})
    for family in ["api-0", "api-1"]:
        containers = [{"name": "app", "image": "app:42", "memory": 64}]
        ecs.register_task_definition(family=family, networkMode="bridge", containerDefinitions=containers)


@pytest.fixture(scope="module")
def cloud(engine, shared_root):
    """The cloud after that, and after an edit that was applied through a saved plan."""
    with running_cloud() as cloud:
        cloud.client("s3").create_bucket(Bucket="states")
        stack = Stack(shared_root, engine, cloud.endpoint)
        provider = PROVIDER.replace("{", "{\n  default_tags { tags = { Turn = var.turn } }", 1)
        stack.write("main.tf", required_providers("aws") + BACKEND + provider + RESOURCES)
        stack.write("acl.tf", resource("aws_wafv2_web_acl", "main", [rule(1, 1)]))
        stack.bare("init").ok()
        stack.run("apply", "-auto-approve").ok()
        change_outside(cloud)
        stack.write("setwise.toml", "".join(RULES))
        stack.write("acl.tf", resource("aws_wafv2_web_acl", "main", []))
        stack.run("plan", "-out=plan.out", "-var=turn=2").ok()
        stack.run("apply", "plan.out").ok()
        stack.run("plan", "-detailed-exitcode", "-var=turn=2").ok()
        yield cloud


def test_a_foreign_rule_stays_in_a_web_acl_that_configures_none(cloud):
    _, found = acl_of(cloud.client("wafv2"))
    assert [one["Name"] for one in found["WebACL"]["Rules"]] == ["incident-1"]


@pytest.mark.parametrize("group, ports", [("inline", [1002, 8080]), ("unmanaged", [3389, 8080])])
def test_a_controllers_rule_stays_and_a_computed_set_is_left_alone(cloud, group, ports):
    [found] = cloud.client("ec2").describe_security_groups(GroupNames=[group])["SecurityGroups"]
    assert sorted(one["FromPort"] for one in found["IpPermissions"]) == ports


def test_blocks_that_only_the_provider_knows_as_computed_are_left_alone(cloud):
    found = cloud.client("s3").get_bucket_lifecycle_configuration(Bucket="assets")["Rules"]
    assert sorted(one["ID"] for one in found) == ["other", "theirs"]


def test_a_scanners_tag_stays_beside_default_tags(cloud):
    assert cloud.client("logs").list_tags_log_group(logGroupName="logs")["tags"] == {
        "Turn": "2",
        "scanner:risk": "low",
    }


@pytest.mark.parametrize("family, image", [("api-0", "app:42"), ("api-1", "app:0")])
def test_a_released_image_reaches_the_replacement_at_one_address(cloud, family, image):
    found = cloud.client("ecs").describe_task_definition(taskDefinition=family)["taskDefinition"]
    assert [(one["image"], one["memory"]) for one in found["containerDefinitions"]] == [(image, 128)]
