"""Compiles a compute shader into a C++ header, so that its arguments are passed by name.

Usage: shader_header.py SOURCE HEADER DEPFILE GLSLC [OPTION...]

blur_rows.comp gives the struct BlurRowsShader, with the code and three groups of arguments:
  constants  the specialization constants, where kFirstRow becomes first_row
  buffers    the storage buffers, each named after the first block at its binding
  push       the members of the push constant block, at the shader's own offsets
"""
import re
import subprocess
import sys
from pathlib import Path

BINDINGS = 8
SCALARS = {"%int": "int32_t", "%uint": "uint32_t", "%float": "float"}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


class Assembly:
    """The types of a SPIR-V module that is given as text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.definitions = {words[0]: words[2:] for words in map(str.split, text.splitlines())
                            if words[1:2] == ["="]}

    def find(self, start: str) -> str:
        """Returns the rest of the line that starts with these words."""
        return str(re.findall(f"{start} (.*)", self.text)[0])

    def offset(self, struct: str, member: int) -> int:
        return int(self.find(f"OpMemberDecorate {struct} {member} Offset"))

    def size(self, name: str) -> int:
        kind, *parts = self.definitions[name]
        if kind in ("OpTypeVector", "OpTypeMatrix"):
            return int(parts[1]) * self.size(parts[0])
        if kind == "OpTypeArray":
            stride = int(self.find(f"OpDecorate {name} ArrayStride"))
            return int(self.definitions[parts[1]][2]) * stride
        if kind == "OpTypeStruct":
            return self.offset(name, len(parts) - 1) + self.size(parts[-1])
        return 4


def push_members(assembly: Assembly, block: str) -> list[str]:
    members = []
    end = 0
    for index, kind in enumerate(assembly.definitions[block][1:]):
        offset, size = assembly.offset(block, index), assembly.size(kind)
        if offset > end:
            members.append(f"std::array<std::byte, {offset - end}> gap_{index}{{}};")
        field = f"Scalar<{SCALARS[kind]}>" if kind in SCALARS else f"Compound<{size}>"
        members.append(f"{field} {assembly.find(f'OpMemberName {block} {index}')[1:-1]};")
        end = offset + size
    return members


def header(name: str, glsl: str, assembly: Assembly, code: str) -> str:
    named = {int(number): snake_case(constant) for number, constant
             in re.findall(r"constant_id *= *(\d+) *\) *const \w+ k(\w+)", glsl)}
    constants = [f"Scalar<uint32_t> {named.get(number, f'unused_{number}')} = 0;"
                 for number in range(max(named, default=0) + 1)]
    buffers: dict[int, str] = {}
    written = 0
    for number, access, block in re.findall(r"binding *= *(\d+) *\)([a-z ]*)buffer (\w+)", glsl):
        buffers.setdefault(int(number), snake_case(block))
        written |= ("readonly" not in access) << int(number)
    bindings = [f"&buffers.{buffers[i]}" if i in buffers else "nullptr" for i in range(BINDINGS)]
    push = push_members(assembly, "%" + re.findall(r"push_constant *\) *uniform (\w+)", glsl)[0])
    return f"""#pragma once
#include "kernels/gpu/shader.h"
namespace cameo::vulkan {{ namespace {{
struct {name.title().replace("_", "")}Shader {{
  struct Constants {{ {" ".join(constants)} }} constants;
  struct Buffers {{ {" ".join(f"Range {buffers[i]};" for i in sorted(buffers))} }} buffers;
  struct Push {{ {" ".join(push)} }} push;
  std::array<const Range*, {BINDINGS}> bindings() const {{ return {{{", ".join(bindings)}}}; }}
  static constexpr uint32_t kWritten = {written};
  static constexpr uint32_t kCode[] = {code};
}};
}} }}
"""


def main(source: str, output: str, depfile: str, *glslc: str) -> None:
    def compiled(*options: str) -> str:
        done = subprocess.run([*glslc, *options, "-o", "-", source], stdout=subprocess.PIPE,
                              text=True, check=False)
        return done.stdout if done.returncode == 0 else sys.exit(done.returncode)

    code = compiled("-O", "-mfmt=c", "-MD", "-MF", depfile, "-MT", output)
    # Optimising strips the names.
    Path(output).write_text(
        header(Path(source).stem, compiled("-E"), Assembly(compiled("-S")), code))


if __name__ == "__main__":
    main(*sys.argv[1:])
