"""Web ACLs and rule groups of any size, made of the statements that are common in production."""

import copy
import json
import random
from typing import Any

# A list stands for blocks, and anything else for an attribute.
Body = dict[str, Any]


def matching(field: str, inner: Body | None = None) -> Body:
    return {
        "field_to_match": [{field: [inner or {}]}],
        "text_transformation": [{"priority": 0, "type": "LOWERCASE"}],
    }


def path_match(number: int) -> Body:
    match = {"positional_constraint": "CONTAINS", "search_string": f"/p{number}"}
    return {"byte_match_statement": [match | matching("uri_path")]}


def statement(kind: int, number: int) -> Body:
    country = {"geo_match_statement": [{"country_codes": ("NZ", "NO", "PT")[: 1 + number % 3]}]}
    size = {"comparison_operator": "GE", "size": 1000 + number}
    kinds: list[Body] = [
        path_match(number),
        country,
        {"rate_based_statement": [{"limit": 100 + number, "scope_down_statement": [path_match(number)]}]},
        {"not_statement": [{"statement": [country]}]},
        {"and_statement": [{"statement": [path_match(number), country]}]},
        {"size_constraint_statement": [size | matching("query_string")]},
        {"sqli_match_statement": [matching("single_header", {"name": f"x-{number}"})]},
        {"label_match_statement": [{"scope": "LABEL", "key": f"team:{number}"}]},
    ]
    return kinds[kind % len(kinds)]


def visibility(name: str) -> list[Body]:
    return [{"cloudwatch_metrics_enabled": False, "metric_name": name, "sampled_requests_enabled": False}]


def rule(number: int, kind: int) -> Body:
    return {
        "name": f"r{number}",
        "priority": number,
        "action": [{"block": [{}]}],
        "statement": [statement(kind, number)],
        "visibility_config": visibility(f"r{number}"),
    }


def edited(rules: list[Body], chance: random.Random) -> list[Body]:
    """The rules after one random edit, which may be none."""
    rules = copy.deepcopy(rules)
    first, second = chance.sample(rules, 2)
    match chance.choice(["none", "action", "statement", "add", "remove", "swap", "captcha"]):
        case "action":
            first["action"] = [{"count": [{}]}]
        case "captcha":
            first["action"] = [{"captcha": [{}]}]
        case "statement":
            first["statement"] = [statement(chance.randrange(8), 77)]
        case "add":
            rules.append(rule(88, chance.randrange(8)))
        case "remove":
            rules.remove(first)
        case "swap":
            first["priority"], second["priority"] = second["priority"], first["priority"]
    return rules


def text_of(body: Body) -> str:
    lines = []
    for name, value in body.items():
        if isinstance(value, list):
            lines += [f"{name} {{\n{text_of(block)}}}\n" for block in value]
        else:
            lines.append(f"{name} = {json.dumps(value)}\n")
    return "".join(lines)


def resource(type_name: str, name: str, rules: list[Body]) -> str:
    own: Body = {"default_action": [{"allow": [{}]}]} if type_name.endswith("acl") else {"capacity": 500}
    body = {"name": name, "scope": "REGIONAL", "visibility_config": visibility(name), "rule": rules}
    return f'resource "{type_name}" "{name}" {{\n{text_of(own | body)}}}\n'
