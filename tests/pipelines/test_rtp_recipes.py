"""Runs the recipes that use RTP through real sockets on loopback."""
import signal
import socket
import struct
import subprocess
import time
from itertools import zip_longest

from tests.pipelines.recipes import PIPELINES, RecipeTest
from tests.pipelines.videos import FACE, FLAG

LOOPBACK = "127.0.0.1"
RTP = "encoding-name=H264,media=video,clock-rate=90000"


class RtpTest(RecipeTest):
    def setUp(self) -> None:
        super().setUp()
        self.log = self.home / "log"
        self.environment["LC_ALL"] = "C"

    def start(self, *command: str) -> "subprocess.Popen[bytes]":
        with self.log.open("a") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment,
                                       stdout=output, stderr=output)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_for_port(self, appliance: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + 300
        while "Setting pipeline to PLAYING" not in self.log.read_text():
            self.assertIsNone(appliance.poll(), self.log.read_text())
            self.assertLess(time.monotonic(), deadline, self.log.read_text())
            time.sleep(0.05)


class HidePeopleRtp(RtpTest):
    def receive(self, viewer: socket.socket, frames: int) -> None:
        """Keeps the packets, each after its length, as rtpstreamdepay takes them."""
        with (self.folder / "packets").open("wb") as packets:
            while frames > 0:
                packet = viewer.recv(65536)
                packets.write(struct.pack(">H", len(packet)) + packet)
                frames -= packet[1] >> 7  # The marker bit ends a frame.

    def test_hides_the_face_and_keeps_the_scene_over_loopback(self) -> None:
        viewer = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        viewer.bind((LOOPBACK, 0))
        viewer.settimeout(300)
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind((LOOPBACK, 0))
            port = probe.getsockname()[1]

        appliance = self.start(str(PIPELINES / "hide-people-rtp"), f"{LOOPBACK}:{port}",
                               f"{LOOPBACK}:{viewer.getsockname()[1]}", "the report.jsonl")
        self.wait_for_port(appliance)
        # Every frame is a key frame that fits a socket's buffer, so a busy machine only loses time.
        camera = self.start("gst-launch-1.0", "-q", *(
            "filesrc location=../astronaut.png ! pngdec ! videoconvert ! imagefreeze "
            "! video/x-raw,format=I420,framerate=5/1 "
            "! x264enc tune=zerolatency speed-preset=ultrafast key-int-max=1 pass=quant "
            f"quantizer=30 ! rtph264pay config-interval=-1 ! udpsink host={LOOPBACK} port={port}"
        ).split())
        self.receive(viewer, frames=4)
        camera.kill()
        appliance.send_signal(signal.SIGINT)
        self.assertEqual(appliance.wait(timeout=300), 0, self.log.read_text())
        print(self.log.read_text())

        self.launch(f"filesrc location=packets ! application/x-rtp-stream,{RTP} ! rtpstreamdepay "
                    "! rtph264depay ! video/x-h264,stream-format=byte-stream "
                    "! filesink location=received.h264")
        before, after = self.decode(self.picture), self.decode(self.folder / "received.h264")
        self.assertEqual((after.width, after.height), (512, 512))
        self.assertGreater(len(after.frames), 0)
        scenes = []
        while after.frames:
            self.assertLess(after.texture(FACE), 0.25 * before.texture(FACE))
            scenes.append(after.texture(FLAG))
            after.frames.pop()
        self.assertGreater(max(scenes), 0.6 * before.texture(FLAG))
        self.assertIs(self.report()[-1]["final"], True)
        self.assertGreaterEqual(self.report()[-1]["frames"], 4)

    def test_wants_both_ports(self) -> None:
        for ends in ((LOOPBACK, f"{LOOPBACK}:"), ("5004", "5006")):
            printed = self.expect(2, PIPELINES / "hide-people-rtp", *ends, "report.jsonl")
            self.assertIn("has no port", printed)
        self.assert_holds(self.folder, [])


class KeyAndFillRtp(RtpTest):
    SCRIPT = str(PIPELINES / "key-and-fill-rtp")
    SIDE, RATE, FRAMES = 128, 4, 16

    def pair_of_sockets(self) -> list[socket.socket]:
        """For the fill and the key, two ports apart."""
        while True:
            fill, key = (self.enterContext(socket.socket(type=socket.SOCK_DGRAM)) for _ in "fk")
            fill.bind((LOOPBACK, 0))
            try:
                key.bind((LOOPBACK, fill.getsockname()[1] + 2))
                return [fill, key]
            except (OSError, OverflowError):
                continue

    def run_both(self, key_slips_at: int | None) -> None:
        """Passes the packets on, and may make the key two frames late from some frame on."""
        self.environment.update(
            CAMEO_DEMO_SIZE=f"{self.SIDE}x{self.SIDE}", CAMEO_DEMO_RATE=str(self.RATE),
            CAMEO_DEMO_SOURCE="filesrc location=../astronaut.png ! pngdec ! imagefreeze "
                              f"num-buffers={self.FRAMES} ! video/x-raw,framerate={self.RATE}/1",
            CAMEO_DEMO_SINK="filesink location=fill async=false",
            CAMEO_DEMO_KEY_SINK="filesink location=key async=false")
        network, far = self.pair_of_sockets(), self.pair_of_sockets()
        addresses = [each.getsockname() for each in far]
        for each in far:
            each.close()
        receiver = self.start(self.SCRIPT, "receive", "%s:%d" % addresses[0], "the report.jsonl")
        self.wait_for_port(receiver)
        sender = self.start(self.SCRIPT, "send", "%s:%d" % network[0].getsockname(), "qos=false")

        keys: list[list[bytearray]] = []
        for frame in range(self.FRAMES):
            fill, key = (self.read_frame(each) for each in network)
            if frame == key_slips_at:
                keys += [[], []]
            for packet in key if keys else []:
                [stamp] = struct.unpack_from(">I", packet, 4)
                struct.pack_into(">I", packet, 4, (stamp + 2 * 90000 // self.RATE) % 2**32)
            keys.append(key)
            for pair in zip_longest(fill, keys.pop(0)):
                for packet, address in zip(pair, addresses):
                    if packet:
                        network[0].sendto(packet, address)
        self.assertEqual(sender.wait(timeout=300), 0, self.log.read_text())
        time.sleep(1)
        receiver.send_signal(signal.SIGINT)
        self.assertEqual(receiver.wait(timeout=300), 0, self.log.read_text())
        print(self.log.read_text())

    @staticmethod
    def read_frame(source: socket.socket) -> list[bytearray]:
        source.settimeout(300)
        packets = [bytearray(source.recv(65536))]
        while packets[-1][1] < 128:  # The marker bit ends a frame.
            packets.append(bytearray(source.recv(65536)))
        return packets

    def lumas(self, name: str, x: int, y: int) -> list[int]:
        """In each frame, at a place in the portrait."""
        place = 2 * (y * self.SIDE // 512 * self.SIDE + x * self.SIDE // 512) + 1
        return list((self.folder / name).read_bytes()[place::2 * self.SIDE ** 2])

    def offsets(self) -> list[object]:
        return [line["frames"] for line in self.report()
                if line["kind"] == "stream-offset" and line["state"] == "start"]

    def test_key_and_fill_arrive_together(self) -> None:
        self.run_both(key_slips_at=None)
        self.assertEqual(self.lumas("key", 226, 129), [235] * self.FRAMES)
        self.assertGreater(min(self.lumas("fill", 226, 129)), 100)
        self.assertEqual(self.lumas("key", 440, 50) + self.lumas("fill", 440, 50),
                         [16] * 2 * self.FRAMES)
        self.assertEqual(self.report()[-1]["frames"], self.FRAMES)
        self.assertEqual(self.offsets(), [])

    def test_a_key_that_slips_is_reported(self) -> None:
        self.run_both(key_slips_at=6)
        self.assertEqual(self.offsets()[-1:], [2], self.report())

    def test_wants_a_side_and_a_port(self) -> None:
        self.assertIn("name send", self.expect(2, self.SCRIPT, "both", f"{LOOPBACK}:5004"))
        self.assertIn("has no port", self.expect(2, self.SCRIPT, "send", LOOPBACK))
