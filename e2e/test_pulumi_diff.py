"""What Pulumi prints of a set and of a refresh, on the edge provider."""

import json

import pytest

from pulumi_stack import UP, PulumiStack, changed_step, entries

BOTS = {"name": "bots", "priority": 0, "block": {}}
NOTICE = "Pulumi's diff cannot show these elements as they are"


@pytest.fixture
def gate(root):
    stack = PulumiStack(root, "rules")
    stack.bare(*UP).ok()
    return stack


def pairs(*names):
    return [{"name": name, "value": name.upper()} for name in names]


def rule_in_cloud(gate, name):
    return next(rule for rule in gate.site("gate")["rule"] if rule["name"] == name)


def test_a_refresh_lists_no_noise(gate):
    gate.properties("gate")["token"] = "hush"
    gate.bare(*UP).ok()
    assert "tags" in gate.bare("preview", "--refresh", "--diff").ok().out
    assert "tags" in gate.run("preview", "--refresh", "--diff", restore=False).ok().out
    assert "tags" not in gate.run(*UP, "--refresh", "--diff").ok().out
    assert "hush" not in gate.saved()


def test_an_insertion_is_one_rule(gate):
    gate.properties("gate")["rules"].insert(0, BOTS)
    assert entries(gate.run("preview", "--json")) == {"rules[0]": "add"}
    result = gate.run(*UP, "--diff", "--suppress-outputs").ok()
    assert "bots" in result.out and "office" not in result.out and NOTICE not in result.text
    assert {rule["name"] for rule in gate.site("gate")["rule"]} == {"bots", "office", "login", "all"}


def test_bare_a_rule_prints_as_edited_into_its_neighbour(gate):
    gate.properties("gate")["rules"].insert(0, BOTS)
    assert '"office" => "bots"' in gate.bare("preview", "--diff").ok().out
    assert '"office" => "bots"' in gate.run("preview", "--diff", restore=False).ok().out


def test_drift_shows_and_is_undone(gate):
    site = gate.site("gate")
    office = next(rule for rule in site["rule"] if rule["name"] == "office")
    office["allow"], office["block"] = office["block"], office["allow"]
    (gate.edge / "gate.json").write_text(json.dumps(site))
    gate.run(*UP, "--refresh").ok()
    assert rule_in_cloud(gate, "office")["block"] == []
    gate.change_outside("2000", "7777", "gate")
    for command in [["preview", "--refresh"], ["refresh", "--preview-only"]]:
        shown = gate.run(*command, "--diff", "--suppress-outputs").ok().out
        assert "7777" in shown and "office" not in shown
    assert list(entries(gate.run("preview", "--refresh", "--json")).values()) == ["update"]


def test_a_notice_names_the_edit_of_a_rule_that_has_moved(gate):
    rules = gate.properties("gate")["rules"]
    rules[2]["limit"] = 3000
    assert entries(gate.run("preview", "--json")) == {"rules[2].limit": "update"}
    rules.insert(0, BOTS)
    result = gate.run("preview", "--diff").ok()
    assert NOTICE in result.text and "office" not in result.text
    assert "+ rules[0]" in result.text and "~ rules[3].limit, which was rules[2].limit" in result.text
    assert NOTICE not in gate.run("preview", "--diff", restore=False).ok().text


def test_sets_inside_a_block_and_inside_a_set_go_by_element(shop):
    properties = shop.properties()
    properties["routing"] = {"routes": pairs("a", "b")}
    properties["origins"][1]["headers"] = pairs("x", "y", "z")
    properties["tokenDomains"] = ["a.example.com", "b.example.com"]
    shop.bare(*UP).ok()
    properties["routing"]["routes"] = pairs("c", "a", "b")
    properties["origins"][1]["headers"] = pairs("y", "z")
    properties["tokenDomains"].insert(0, "c.example.com")
    assert entries(shop.run("preview", "--json")) == {
        "origins[1].headers[0]": "delete",
        "routing.routes[0]": "add",
        "tokenDomains[0]": "add",
    }


def test_a_replacement_goes_by_element_and_stays_one(gate):
    properties = gate.properties("gate")
    properties["volumes"] = pairs("a", "b")
    gate.options("gate")["deleteBeforeReplace"] = True
    gate.bare(*UP).ok()
    properties["volumes"] = pairs("c", "a", "b")
    properties["rules"].insert(0, BOTS)
    preview = gate.run("preview", "--json")
    assert changed_step(preview)["op"] == "replace"
    assert entries(preview) == {"rules[0]": "add", "volumes[0]": "add-replace"}


@pytest.mark.parametrize("path", ["rules", "rules[*].name", "rules[*].limit"])
def test_replace_on_changes_decides_as_without_setwise(gate, path):
    gate.options("gate")["replaceOnChanges"] = [path]
    rules = gate.properties("gate")["rules"]
    rules[2]["limit"] = 3000
    rules.insert(0, BOTS)
    preview = gate.run("preview", "--json")
    assert changed_step(preview)["op"] == changed_step(gate.bare("preview", "--json"))["op"]
    assert NOTICE in preview.out


def test_drift_that_only_the_outputs_have_is_shown_beside_an_edit(gate):
    state = json.loads(gate.bare("stack", "export").ok().out)
    outputs = state["deployment"]["resources"][-1]["outputs"]
    next(rule for rule in outputs["rules"] if rule["name"] == "all")["limit"] = 7777
    gate.write("state.json", json.dumps(state))
    gate.bare("stack", "import", "--file", "state.json").ok()
    gate.properties("gate")["rules"].append(BOTS)
    shown = gate.run("preview", "--diff").ok().text
    assert "7777" in shown and "bots" in shown and "office" not in shown
