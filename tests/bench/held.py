"""Holds LiteRT to AVX2, for which it has no setting.

Its XNNPACK takes AVX-512 only if the system says that it saves those registers. In a copy of the
package, the one instruction that asks gets the answer of a system that does not.
"""
import shutil
import sys
from pathlib import Path

PACKAGE = "ai_edge_litert"
LIBRARY = "libpywrap_litert_common.so"
QUESTION = bytes.fromhex("31c9 0f01d0")  # xor ecx, ecx; xgetbv
ANSWER = bytes.fromhex("6a07 58 31d2")  # push 7; pop rax; xor edx, edx


def copy_litert_for_avx2(peers: Path, folder: Path) -> None:
    shutil.copytree(peers / PACKAGE, folder / PACKAGE)
    library = folder / PACKAGE / LIBRARY
    code = library.read_bytes()
    if code.count(QUESTION) != 1:
        sys.exit(f"This {LIBRARY} finds its instruction sets in a new way. Adapt {__file__}.")
    library.write_bytes(code.replace(QUESTION, ANSWER))
