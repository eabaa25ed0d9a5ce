"""The benchmark's table and its refusals. Nothing here depends on a time."""
from tests.bench.compare import Timings, table
from tests.scripts import ROOT, ScriptTest

RUN = ROOT / "tests" / "bench" / "run"


class Benchmark(ScriptTest):
    def test_the_table_gives_medians_and_their_ratio(self) -> None:
        row = table({"job": Timings([1, 2, 9], [8, 6, 9], 41.7)}).splitlines()[-1]
        self.assertEqual(row, "| job | 2.00 | 8.00 | 4.00 | 1.00 to 8.00 | 42 |")

    def test_names_the_cure_without_micromamba(self) -> None:
        self.hide_programs({"micromamba"})
        self.environment["CAMEO_BUILD_DIR"] = str(self.folder)
        self.assertRegex(self.expect(1, RUN), "micromamba, which is missing.*--peer-env")

    def test_refuses_a_folder_that_is_no_environment(self) -> None:
        self.assertIn("no bin/python", self.expect(1, RUN, "--peer-env", self.folder))
