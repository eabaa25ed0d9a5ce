"""The short, seeded run of the fuzzer."""
import re

from tests.scripts import ROOT, ScriptTest


class Fuzzer(ScriptTest):
    def test_finds_no_fault_in_the_reader_or_the_planner(self):
        self.path_from("CAMEO_BUILD_DIR")
        output = self.expect(0, ROOT / "tests/fuzz/run", "0")
        self.assertIn("Done 20000 runs", output)
        # Without instrumentation it would find nothing new, and prove nothing.
        self.assertGreater(int(re.findall(r"new_units_added: *(\d+)", output)[0]), 50)
