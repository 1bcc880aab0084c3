"""`setwise verify` on plans that the real engines have saved, where only the configurations differ."""

import pytest

from harness import SETWISE, Stack, required_providers

SITE = 'resource "depot_site" "main" { name = "main" }\n'
UNKNOWN = 'resource "terraform_data" "first" {}\n'
REMOTE = """
data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "net.json" }
}
"""
NET = '{"version": 4, "outputs": {"used": {"type": "string", "value": "%s"}, "other": {"type": "string", "value": "%s"}}}'


def provider(folder):
    return f'provider "depot" {{ folder = {folder} }}\n'


def using(expression, extra=""):
    return UNKNOWN + f'resource "terraform_data" "second" {{\n{extra}\ninput = {expression}\n}}\n'


FROM_NET = REMOTE + provider("data.terraform_remote_state.net.outputs.used") + SITE
# Each case has files in which `@` becomes `one` and then `two`, and the statuses for saved plans and for JSON.
CASES = {
    "data source": ({"main.tf": FROM_NET, "net.json": NET % ("@", "same")}, 1, 1),
    "unused part of a data source": ({"main.tf": FROM_NET, "net.json": NET % ("same", "@")}, 0, 0),
    "local value": ({"main.tf": 'locals { place = "@" }\n' + provider("local.place") + SITE}, 1, 2),
    "for_each": ({"main.tf": using("[each.value, terraform_data.first.id]", 'for_each = { a = "@" }')}, 1, 1),
    "file": ({"main.tf": provider('file("place")') + SITE, "place": "@"}, 2, 2),
}


def verify(stack, edit):
    stack.bare("plan", "-out=approved").ok()
    edit()
    stack.bare("plan", "-out=later").ok()
    for name in ["approved", "later"]:
        stack.write(f"{name}.json", stack.bare("show", "-json", name).ok().out)
    pairs = [["approved", "later"], ["approved.json", "later.json"]]
    return [stack.execute([SETWISE, "verify", *pair]).status for pair in pairs]


@pytest.fixture
def stack(root, engine):
    stack = Stack(root, engine)
    stack.write("versions.tf", required_providers("depot"))
    stack.bare("init").ok()
    return stack


@pytest.mark.parametrize("case", CASES)
def test_what_the_values_cannot_show_is_checked(stack, case):
    files, *statuses = CASES[case]

    def write(word):
        for name, text in files.items():
            stack.write(name, text.replace("@", word))

    write("one")
    assert verify(stack, lambda: write("two")) == statuses


def test_a_deletion_with_no_block_is_bound_to_its_provider(stack):
    stack.write("main.tf", provider('"staging"') + SITE)
    stack.bare("apply", "-auto-approve").ok()
    stack.env["TF_CLI_ARGS_plan"] = "-refresh=false"
    stack.write("main.tf", provider('"staging"'))
    assert verify(stack, lambda: stack.write("main.tf", provider('"prod"'))) == [1, 1]


def test_a_saved_plan_is_bound_to_its_workspace(stack):
    stack.write("main.tf", UNKNOWN)
    assert verify(stack, lambda: stack.bare("workspace", "new", "prod").ok())[0] == 1


def test_formatting_contradicts_nothing(stack):
    variable = 'variable "size" { default = 3 }\n'
    stack.write("main.tf", variable + using('[terraform_data.first.id,"a b",var.size]'))
    assert verify(stack, lambda: stack.bare("fmt").ok()) == [0, 0]
    assert stack.execute([SETWISE, "verify", "approved", "later.json"]).status == 0
