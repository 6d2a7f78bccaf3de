"""Pastes of awkward shapes, each of any size."""

from collections.abc import Callable

ERROR = 'When applying changes to lxd_instance.a, provider "registry.terraform.io/terraform-lxd/lxd" produced an unexpected new value: .target: was cty.StringVal("@a"), but now cty.StringVal("b").\n'
PLANNED_UPDATE = (
    '  # acme_disk.a will be updated in-place\n  ~ resource "acme_disk" "a" {\n      ~ size = 1 -> 2\n    }\n'
)
OPENING = ERROR.split("cty.")[0]
BOX = ["╷", "│ Error: Provider produced inconsistent result after apply", "│", f"│ {ERROR.strip()}", "╵"]

Shape = Callable[[int], str]


def repeated(start: str, part: Callable[[int], str], end: str = "") -> Shape:
    def of_size(size: int) -> str:
        parts = [start]
        while size > 0:
            parts.append(part(len(parts)))
            size -= len(parts[-1].encode())
        return "".join(parts) + end

    return of_size


def of_a_unit(number: int) -> str:
    return "".join(f"09:30:00.{number % 1000:03} STDERR [live/app-{number % 300}] tofu: {line}\n" for line in BOX)


ORDINARY = repeated("", lambda number: "\n".join(BOX).replace(".a,", f".a[{number}],") + "\n")
AWKWARD: dict[str, Shape] = {
    "one huge line": repeated("Error: ", lambda _: "word "),
    "one huge value": repeated(OPENING + 'cty.StringVal("', lambda _: "word "),
    "errors without a heading": repeated("", lambda _: ERROR),
    "a plan of thousands of resources": repeated("", lambda _: PLANNED_UPDATE),
    "unclosed quotes": repeated("", lambda _: OPENING + 'cty.StringVal("a\n'),
    "unclosed brackets": repeated(OPENING, lambda _: "cty.ListVal([]cty.Value{"),
    "300 Terragrunt units": repeated("", of_a_unit),
    "fragments that all differ": repeated("Error: a\n", lambda number: f".b{number}: was cty.False, but now null\n"),
    "dense JSON": repeated('{"message":"Error: a","values":[', lambda _: "{},", "1]}"),
    "empty lines": repeated("", lambda _: "Error: a" + "\n" * 2000),
    "progress with no line breaks": repeated("", lambda _: "a " * 400 + ": Modifying..." * 80 + "\n"),
    "tiny errors": repeated("", lambda _: "Error: a\nPath: b\n"),
}
