from pathlib import Path

import pytest

from ghostline_lsp.search.symbols import STEP_BYTES, symbols_in

SAMPLES = {
    "a.py": (
        "LIMIT = 3\nclass Cart:\n    def add(self):\n        helper()\nasync def pay():\n    pass\n",
        ["variable LIMIT 1-1", "class Cart 2-4", "method Cart.add 3-4", "function pay 5-6"],
    ),
    "a.js": (
        "export const LIMIT = 3\nclass Cart {\n  add() { helper() }\n}\nconst pay = () => 1\n",
        ["variable LIMIT 1-1", "class Cart 2-4", "method Cart.add 3-3", "function pay 5-5"],
    ),
    "a.ts": (
        "type Id = string\ninterface Item {}\nclass Cart {\n  add(): void {}\n}\nfunction pay(id: Id) {}\n",
        ["type Id 1-1", "interface Item 2-2", "class Cart 3-5", "method Cart.add 4-4", "function pay 6-6"],
    ),
    "a.tsx": ("export function Cart() {\n  return <p>hi</p>\n}\n", ["function Cart 1-3"]),
    "a.go": (
        "package a\nconst Limit = 3\ntype Cart struct{}\nfunc (c Cart) Add() {\n}\nfunc Pay() {}\n",
        ["variable Limit 2-2", "class Cart 3-3", "method Add 4-5", "function Pay 6-6"],
    ),
    "a.rs": (
        "struct Cart;\nimpl Cart {\n    fn add(&self) {}\n}\ntrait Item {}\nfn pay() {}\n",
        ["class Cart 1-1", "method add 3-3", "interface Item 5-5", "function pay 6-6"],
    ),
    "a.c": (
        "#define LIMIT 3\nstruct cart { int n; };\nchar *pay(void) {\n  return 0;\n}\n",
        ["variable LIMIT 1-1", "class cart 2-2", "function pay 3-5"],
    ),
    "a.cpp": (
        "class Cart {\n  void add();\n};\nvoid Cart::add() {\n}\nint pay() { return 0; }\n",
        ["class Cart 1-3", "method Cart.add 2-2", "method add 4-5", "function pay 6-6"],
    ),
    "A.java": (
        "class Cart {\n  void add() {}\n}\nenum Size { S }\ninterface Item {}\n",
        ["class Cart 1-3", "method Cart.add 2-2", "class Size 4-4", "interface Item 5-5"],
    ),
    "a.rb": (
        "module Shop\n  class Cart\n    def add\n    end\n  end\nend\n",
        ["module Shop 1-6", "class Shop.Cart 2-5", "method Cart.add 3-4"],
    ),
    "a.lua": (
        "local function pay()\nend\nfunction Cart:add()\nend\n",
        ["function pay 1-2", "method add 3-4"],
    ),
    "a.txt": ("def pay(): pass\n", []),
}


def outline(name, text):
    return [f"{s.kind} {s.full_name} {s.first_line}-{s.last_line}" for s in symbols_in(Path(name), text)]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_definitions_are_found_in_each_language(name, line_end):
    text, expected = SAMPLES[name]
    assert outline(name, text.replace("\n", line_end)) == expected


def test_a_file_of_many_steps_gives_each_definition_once():
    count = STEP_BYTES // 5
    text = "class Big:\n" + "".join(f"    def é{n}(self):\n        return '🦆'\n" for n in range(count))
    methods = [f"method Big.é{n} {2 * n + 2}-{2 * n + 3}" for n in range(count)]
    assert outline("a.py", text) == [f"class Big 1-{2 * count + 1}", *methods]


def test_a_half_typed_file_still_gives_its_definitions():
    assert "function pay 1-2" in outline("a.py", "def pay():\n    pass\ndef broken(:\n")


@pytest.mark.parametrize(
    "source",
    ["res.send = function send() {};", "const send = function send() {};", "o = {send: function send() {}}"],
)
def test_a_function_that_is_named_twice_is_one_definition(source):
    assert [symbol.full_name for symbol in symbols_in(Path("a.js"), source)] == ["send"]
