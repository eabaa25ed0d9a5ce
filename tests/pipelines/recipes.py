"""A base for tests that run the scripts of pipelines/."""
import json

from tests.pipelines.videos import VideoTest
from tests.scripts import ROOT

PIPELINES = ROOT / "pipelines"


class RecipeTest(VideoTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_built_plugin()
        for name in ("CAMEO_DEMO_SOURCE", "CAMEO_DEMO_SINK", "CAMEO_DEMO_KEY_SINK"):
            self.environment.pop(name, None)

    def report(self) -> list[dict[str, object]]:
        lines = (self.folder / "the report.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]
