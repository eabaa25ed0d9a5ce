"""The benchmark's table and its refusals. Nothing here depends on a time."""
from tests.bench.table import Turn, limits, table
from tests.bench.targets import BLUR, LANDSCAPE, RECIPE, ROWS, Run
from tests.scripts import ROOT, ScriptTest

RUN = ROOT / "tests" / "bench" / "run"

# At best, the model takes 0.5 ms, or 1 ms on AVX2, and a copy of a 1080p frame 0.5 ms.
TURNS = {
    BLUR: [Turn(1, 3, 70), Turn(2, 3, 71.7), Turn(9, 3, 71, frames_ms=tuple(range(101)))],
    RECIPE[0]: [Turn(30), Turn(24), Turn(18)],
    Run(BLUR.job, "avx2"): [Turn(4)] * 3,
    Run("blur_2160p"): [Turn(8)] * 3,
    Run("blur_1080p_2_threads"): [Turn(50, 2)] * 3,
    Run("blur_1080p_1_stream"): [Turn(4)] * 3,
    Run("blur_1080p_8_streams"): [Turn(32)] * 3,
    Run("identity_1080p"): [Turn(0.1, 0.1, 30)] * 3,
    Run(LANDSCAPE): [Turn(1, multiply_adds=25e6)],
    Run("peak"): [Turn(ms, multiply_adds=50e6, instruction_set="AVX3") for ms in (3, 1, 2)],
    Run("peak", "avx2"): [Turn(1, multiply_adds=25e6, instruction_set="AVX2")],
    Run("yunet.onnx"): [Turn(2, multiply_adds=25e6)],
    Run("yunet.onnx", peer="OpenVINO"): [],
    Run("yunet.onnx", peer="OnnxRuntime"): [Turn(5)],
    Run("yunet.onnx", peer="ncnn"): [Turn(3)],
    Run("copy_1080p"): [Turn(0.5), Turn(0.7)],
    Run("copy_2160p"): [Turn(1.5)],
}


def line_of(job: str) -> str:
    row = ROWS[job]
    return table({job: row}, {run: TURNS[run] for run in row.runs()}).splitlines()[-1]


class Benchmark(ScriptTest):
    def test_the_table_gives_medians_and_their_ratio(self) -> None:
        self.assertEqual(line_of("blur_1080p"),
                         "| blur_1080p | 2.00 ms | recipe: 24.00 | 12.00 times as fast "
                         "| 2.00 to 30.00 | 12 or more | yes | 1.00 | 50% | 72 | 50.00, 99.00 |")

    def test_each_row_has_its_own_measure_and_limit(self) -> None:
        for job, expected in {
            "blur_1080p_avx2": "6.00 times as fast .* 10 or more . no . 1.50 . 38%",
            "blur_2160p": "4.00 times the cost .* 3.5 or less . no . 2.00 . 25%",
            "blur_1080p_2_threads": "1.50 times as fast .* 1.7 or more . no . 0.50 . 25%",
            "blur_1080p_8_streams": "8.00 times the cost .* 8.5 or less . yes . 8.00 . 25%",
            "blur_1080p_memory": "41.00 MB more .* 80 or less . yes",
        }.items():
            self.assertRegex(line_of(job), expected)

    def test_the_limits_are_the_best_turns(self) -> None:
        self.assertEqual(limits(TURNS)[:3], ["Arithmetic peak on AVX3: 50.0 GMAC/s",
                                             "Arithmetic peak on AVX2: 25.0 GMAC/s",
                                             "A copy of a 1080p frame: 0.50 ms"])

    def test_a_model_is_held_to_the_fastest_peer_that_can_run_it(self) -> None:
        self.assertIn("| ncnn: 3.00 | 1.50 times as fast |", line_of("yunet.onnx"))

    def test_refuses_no_rounds(self) -> None:
        self.assertIn("a positive number", self.expect(2, RUN, "--rounds", "0"))
