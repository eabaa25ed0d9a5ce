"""cameo-archive as a user runs it. A script in front of the real cameo causes the accidents."""
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from tests.archive.base import ARCHIVE, HOLD, PATIENCE, ArchiveTest, status_of, worker_of


class Checking(ArchiveTest):
    def test_gives_each_file_a_verdict_whatever_its_name(self) -> None:
        odd = ["a b.mp4", "it's \"so\" $HOME %s.MP4", "<script>alert(1)<x>&amp;.mp4", "é.mp4"]
        self.make("-dash.mp4", "in/new\nline.mp4", os.fsdecode(b"in/\xff/\xfe.mp4"),
                  "in/.hidden.mp4", "in/notes.txt", *(f"in/{name}" for name in odd))
        (self.folder / "in/bad.mp4").write_text("no video")
        (self.folder / "empty").mkdir()
        said = self.archive(1, "check", "--json", "--", "-dash.mp4", "in", "in/../in/a b.mp4",
                            "empty", "absent.mp4")
        good = ["-dash.mp4", r"in/new\nline.mp4", r"in/\xff/\xfe.mp4", *(f"in/{n}" for n in odd)]
        bad = ["in/bad.mp4", "empty", "absent.mp4"]
        self.assertEqual(self.verdicts(),
                         dict.fromkeys(good, "pass") | dict.fromkeys(bad, "unreadable"))
        self.assertEqual(list(self.rows())[:3], bad)
        self.assertIn("cut short or damaged", self.rows()["in/bad.mp4"][1])
        self.assertLessEqual({node.tag for node in self.page().walk()}, set(
            "html head meta title style body h1 p table tr th td".split()))
        files = json.loads(said.splitlines()[-1])["files"]
        self.assertEqual([os.path.exists(each["path"]) for each in files].count(True), 9)

    def test_a_failed_file_gives_status_3_and_is_remembered(self) -> None:
        self.make("good.mp4")
        self.make("cut.mkv", source="testsrc=s=64x48:d=20:r=10")
        os.truncate(self.folder / "cut.mkv", (self.folder / "cut.mkv").stat().st_size // 2)
        for calls in (["cut.mkv", "good.mp4"], []):
            self.archive(3, "check", ".")
            self.assertEqual(self.take_calls(), calls)
            self.assertEqual(self.verdicts(), {"cut.mkv": "fail", "good.mp4": "pass"})
            self.assertIn("1 truncated (error)", self.rows()["cut.mkv"][1])

    def test_does_again_only_what_changed_or_was_cut_off(self) -> None:
        names = ["a.mp4", "b.mp4", "c.mp4"]
        self.make(*names)
        self.archive(0, "check", ".")
        self.assertEqual(self.take_calls(), names)
        changed, _, cut = (Path(each["path"]) for each in self.stored())
        os.utime(changed, (1, 1))
        journal = self.folder / "page.jsonl"
        os.truncate(journal, journal.stat().st_size - 20)
        for calls in (sorted([changed.name, cut.name]), []):
            self.archive(0, "check", ".")
            self.assertEqual(self.take_calls(), calls)
        self.archive(3, "check", "--profile", "broadcast", ".")
        self.assertEqual(self.take_calls(), names)


class Applying(ArchiveTest):
    def apply(self, status: int, *words: str) -> str:
        return self.archive(status, "apply", "--into", "in/out", *words)

    def test_mirrors_the_tree_and_keeps_it_up_to_date(self) -> None:
        self.make("in/a.mp4", "in/deep/a.MP4")
        self.make("in/a.y4m")
        self.make("in/deep/b.png")
        inputs = ["in/a.mp4", "in/a.y4m", "in/deep/a.MP4", "in/deep/b.png"]
        out = self.folder / "in/out"
        words = ["-s", "backend=cpu", "in"]
        self.apply(0, *words)
        self.assertEqual(self.take_calls(), inputs)
        self.assertEqual(self.verdicts(), dict.fromkeys(inputs, "done"))
        self.assert_holds(out, ["a.mp4", "a.y4m.mp4", "deep"])
        self.assert_holds(out / "deep", ["a.MP4", "b.png"])
        self.assertEqual(sorted(each["frames"] for each in self.stored()), [1, 3, 3, 3])

        (out / "a.mp4").unlink()
        (out / "deep/b.png").write_text("another")
        self.apply(0, *words)
        self.assertEqual(self.take_calls(), ["in/a.mp4", "in/deep/b.png"])
        self.apply(0, "-s", "mode=blur", *words)
        self.assertEqual(self.take_calls(), inputs)

    def test_writes_the_chosen_formats(self) -> None:
        self.make("in/a.mp4")
        self.make("in/b.png", "in/c.jpg")
        self.apply(0, "-s", "backend=cpu", "-s", "mode=alpha", "--ending", ".mov", "--ending",
                   ".png", "in")
        self.assert_holds(self.folder / "in/out", ["a.mp4.mov", "b.png", "c.jpg.png"])

    def test_follows_a_file_that_a_property_names(self) -> None:
        self.make("in/a.png")
        shutil.copy(next(self.path_from("CAMEO_MODEL_DIR").glob("*landscape*.tflite")),
                    self.folder / "mine.tflite")
        for time, calls in ((1, ["in/a.png"]), (1, []), (2, ["in/a.png"])):
            os.utime(self.folder / "mine.tflite", (time, time))
            self.apply(0, "-s", "backend=cpu", "-s", "model=mine.tflite", "in")
            self.assertEqual(self.take_calls(), calls)

    def test_an_unknown_property_stops_the_run(self) -> None:
        self.make(*(f"in/{number}.mp4" for number in range(9)))
        self.assertRegex(self.apply(2, "-s", "sparkle=1", "in"), "cameo-archive: .*sparkle")
        self.assertLessEqual(len(self.take_calls()), 2)
        self.assertEqual(self.stored(), [])

    def test_refuses_to_write_over_an_input_or_another_output(self) -> None:
        self.make("one/a.mp4", "two/a.mp4", "three/a.mxf", "three/a.mxf.mp4", "in/out/b.mp4",
                  "four/link/c.mp4")
        (self.folder / "in/out/link").symlink_to(self.folder / "four/link")
        self.assertIn("would replace that of", self.apply(2, "one", "two"))
        self.assertIn("would replace that of", self.apply(2, "three"))
        self.assertIn("would replace the input", self.apply(2, "four"))
        for inside in ("in/out", "in/out/b.mp4"):
            self.assertIn("is in the output folder", self.apply(2, inside))
        self.assertEqual(self.take_calls(), [])


class Accidents(ArchiveTest):
    def test_200_files_get_one_result_each_although_a_worker_is_killed(self) -> None:
        names = [f"{number:03}.mp4" for number in range(200)]
        self.make(*names)
        self.before_cameo(f'case "$*" in */100.mp4) {HOLD};; esac')
        run = self.start_check("-j", "2", ".")
        cameo = self.held_cameo()
        os.kill(worker_of(cameo), signal.SIGKILL)
        self.assertEqual(run.wait(PATIENCE), 0, self.log())
        self.assert_ends(cameo)
        self.assertEqual(sorted(Path(each["path"]).name for each in self.stored()), names)
        self.assertEqual(self.verdicts(), dict.fromkeys(names, "pass"))
        self.assertEqual(self.take_calls().count("100.mp4"), 2)

    def test_bad_files_stop_no_others_and_are_not_remembered(self) -> None:
        bad = ["crashes.mp4", "full.mp4", "kills.mp4"]
        self.make(*bad, "a.mp4", "z.mp4")
        self.environment["DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES"] = "0"
        self.before_cameo("""case "$*" in
            */crashes.mp4) kill -KILL $$;;
            */full.mp4) echo '{"version": 1, "error": "No space left on device"}'; exit 1;;
            */kills.mp4) kill -KILL $(cut -d ' ' -f 4 /proc/$PPID/stat); exec sleep 600;;
            esac""")
        self.archive(1, "check", ".")
        self.assertEqual(self.verdicts(),
                         {"a.mp4": "pass", "z.mp4": "pass"} | dict.fromkeys(bad, "error"))
        for name, cause in zip(bad, ("signal 9", "No space left", "worker that took it died")):
            self.assertIn(cause, self.rows()[name][1])
        self.take_calls()
        self.before_cameo("")
        self.archive(0, "check", ".")
        self.assertEqual(self.take_calls(), bad)

    def test_no_file_waits_behind_one_that_hangs(self) -> None:
        self.make(*(f"{number}.mp4" for number in range(8)))
        self.before_cameo(HOLD)
        run = self.start_check("-j", "2", ".")
        cameo = self.held_cameo()
        self.wait_until(lambda: "[7/8]" in self.log())
        os.kill(cameo, signal.SIGKILL)
        self.assertEqual(run.wait(PATIENCE), 0, self.log())
        self.assertEqual([each["verdict"] for each in self.stored()], ["pass"] * 8)

    def test_cameo_does_not_outlive_timeout(self) -> None:
        self.make("a.mp4")
        self.before_cameo(HOLD)
        run = self.start_check("-j", "1", ".")
        cameo = self.held_cameo()
        os.kill(int(status_of(cameo)[1]), signal.SIGKILL)
        self.assert_ends(cameo)
        self.assertEqual(run.wait(PATIENCE), 0, self.log())

    def test_ends_a_file_that_hangs(self) -> None:
        self.make("a.mp4")
        self.before_cameo("exec sleep 600")
        self.archive(1, "check", "--timeout", "1", ".")
        self.assertEqual(self.rows(),
                         {"a.mp4": ("error", "It took over 1 s. --timeout allows more.")})

    def stop_and_resume(self, kill, number: int, status: int) -> dict[str, str]:
        """Returns the verdicts on the stopped run's page, if it wrote one."""
        self.make("a.mp4", "b.mp4", "c.mp4")
        self.before_cameo(f'case "$*" in */b.mp4) {HOLD};; esac')
        run = self.start_check("-j", "1", ".")
        cameo = self.held_cameo()
        worker = worker_of(cameo)
        self.assertIn("another run uses", self.archive(1, "check", "."))
        kill(run.pid, number)
        self.assertEqual(run.wait(PATIENCE), status, self.log())
        self.assert_ends(cameo)
        self.assert_ends(worker)
        verdicts = self.verdicts() if (self.folder / "page.html").exists() else {}
        self.take_calls()
        self.archive(0, "check", ".")
        self.assertEqual(self.take_calls(), ["b.mp4", "c.mp4"])
        return verdicts

    def test_resumes_a_killed_run(self) -> None:
        self.stop_and_resume(os.kill, signal.SIGKILL, -signal.SIGKILL)

    def test_resumes_after_ctrl_c(self) -> None:
        self.assertEqual(self.stop_and_resume(os.killpg, signal.SIGINT, 130),
                         {"a.mp4": "pass", "b.mp4": "waiting", "c.mp4": "waiting"})
        self.assertNotIn("KeyboardInterrupt", self.log())


class Clusters(ArchiveTest):
    def start_scheduler(self) -> tuple[subprocess.Popen, str]:
        file = self.home / "scheduler.json"
        scheduler = self.start("scheduler.log", "-m", "distributed.cli.dask_scheduler", "--host",
                               "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address",
                               "127.0.0.1:0", "--scheduler-file", file)
        self.wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        return scheduler, json.loads(file.read_text())["address"]

    def start_worker(self, address: str) -> subprocess.Popen:
        return self.start("worker.log", "-m", "distributed.cli.dask_worker", address, "--nthreads",
                          "1", "--no-nanny", "--host", "127.0.0.1", "--no-dashboard",
                          "--dashboard-address", "127.0.0.1:0")

    def test_waits_for_a_worker_and_gives_its_file_to_the_next(self) -> None:
        self.make("a.mp4", "b.mp4")
        self.before_cameo(HOLD)
        _, address = self.start_scheduler()
        run = self.start_check("--scheduler", address, ".")
        self.wait_until(lambda: "no worker yet" in self.log())
        first = self.start_worker(address)
        cameo = self.held_cameo()
        first.kill()
        self.start_worker(address)
        self.assertEqual(run.wait(PATIENCE), 0, self.log())
        self.assert_ends(cameo)
        self.assertEqual([each["verdict"] for each in self.stored()], ["pass", "pass"])

    def test_a_stopped_run_frees_the_workers_that_stay(self) -> None:
        self.make("a.mp4")
        self.before_cameo(HOLD)
        _, address = self.start_scheduler()
        worker = self.start_worker(address)
        run = self.start_check("--scheduler", address, ".")
        cameo = self.held_cameo()
        run.terminate()
        self.assertEqual(run.wait(PATIENCE), 130, self.log())
        self.assert_ends(cameo)
        self.assertIsNone(worker.poll())

    def test_stops_when_the_scheduler_dies(self) -> None:
        self.make("a.mp4")
        self.before_cameo(HOLD)
        scheduler, address = self.start_scheduler()
        self.start_worker(address)
        self.environment["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "3s"
        run = self.start_check("--scheduler", address, ".")
        self.held_cameo()
        scheduler.kill()
        self.assertEqual(run.wait(PATIENCE), 1, self.log())
        self.assertIn("the scheduler is gone", self.log())
        self.assertEqual(self.verdicts(), {"a.mp4": "waiting"})

    def test_the_local_one_listens_only_on_loopback(self) -> None:
        self.make("a.mp4")
        self.before_cameo(HOLD)
        run = self.start_check("-j", "1", ".")
        worker = worker_of(self.held_cameo())
        self.assertEqual(int(status_of(worker)[1]), run.pid)
        opened = {os.path.realpath(each).rpartition("/")[2] for process in (run.pid, worker)
                  for each in Path(f"/proc/{process}/fd").iterdir()}
        sockets = [line.split() for table in Path("/proc/net").glob("tcp*")
                   for line in table.read_text().splitlines()[1:]]
        listening, loopback = "0A", "0100007F"
        self.assertEqual({each[1].partition(":")[0] for each in sockets
                          if each[3] == listening and f"socket:[{each[9]}]" in opened}, {loopback})


class Refusals(ArchiveTest):
    def setUp(self) -> None:
        super().setUp()
        self.make("a.mp4")

    def test_without_dask(self) -> None:
        self.assertRegex(self.expect(1, self.python, "-I", "-S", ARCHIVE, "check", "."),
                         "has no Dask.*python3-distributed.*pip install distributed")

    def test_without_a_scheduler(self) -> None:
        self.environment["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "0.2s"
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
            said = self.archive(1, "check", "--scheduler", address, ".")
        self.assertRegex(said, f"cannot reach the scheduler {address}.*Check the address")
        self.assertNotIn("Traceback", said)

    def test_without_cameo(self) -> None:
        (self.programs / "cameo").unlink()
        self.hide_programs({"cameo"})
        self.assertIn("cannot start cameo. Install it", self.archive(1, "check", "."))
        self.assertEqual(self.stored(), [])

    def test_wrong_arguments(self) -> None:
        self.assertIn("needs file or broadcast", self.archive(2, "check", "-p", "strict", "."))
        self.assertIn("ends in .html", self.archive(2, "check", "-o", "a.mp4", "."))
        self.assertIn("1 or more", self.archive(2, "check", "-j", "0", "."))
        self.assertIn("is empty", self.archive(2, "apply", "--into", "", "."))

    def test_leaves_other_results_alone(self) -> None:
        for line in ('{"version":1,"kind":"summary"}\n', '{"version":2,"kind":"archive-result"}\n'):
            (self.folder / "page.jsonl").write_text(line)
            self.assertIn("another kind of file", self.archive(1, "check", "."))
            self.assertEqual((self.folder / "page.jsonl").read_text(), line)
