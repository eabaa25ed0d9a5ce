"""Reads what gst-inspect-1.0 prints of an element, in the notation of docs/elements.md."""
import re

PROPERTY = re.compile(r"^  ([a-z][\w-]*) *: .*\n((?: {10,}.*\n|\n)+)", re.MULTILINE)
TEMPLATE = re.compile(r"(SINK|SRC) template: '(.*)'\n +Availability: (.*)")
NUMBER = re.compile(r"Range: +(\S+) - +(\S+) Default: +(\S+)")
NICK = re.compile(r"^ +\((?:0x)?\w+\): (\S+) +- ", re.MULTILINE)
UNBOUNDED = {str(2**31 - 1), str(2**63 - 1), str(2**64 - 1)}


def values_and_default(details: str) -> tuple[str, str]:
    if number := NUMBER.search(details):
        least, most, default = number.groups()
        most = f"{float(most):.0f}" if "e+" in most else most
        if most == str(2**32 - 1):
            return "0xAARRGGBB", f"0x{int(default):08x}"
        return f"{least} or more" if most in UNBOUNDED else f"{least} to {most}", default
    if choice := re.search(r'(Enum|Flags) "\w+" Default: \w+, "(.*)"', details):
        return ", ".join(NICK.findall(details)) if choice[1] == "Enum" else "flags", choice[2]
    if plain := re.search(r'(Boolean|String)\. Default: "?([^"\n]*)', details):
        return "boolean" if plain[1] == "Boolean" else "text", plain[2]
    return "structure", ""


def properties(printed: str) -> dict[str, tuple[str, str, str]]:
    """Each one's values, its default, and whether it can change while playing."""
    section = printed.partition("Element Properties:")[2].partition("Element Signals:")[0]
    return {name: (*values_and_default(details),
                   "yes" if "writable" in details and "only in NULL" not in details else "")
            for name, details in PROPERTY.findall(section)}


def pads(printed: str) -> dict[str, str]:
    return {name: f"{presence} {'sink' if direction == 'SINK' else 'source'}".lower()
            for direction, name, presence in TEMPLATE.findall(printed)}
