"""The demo's two pipelines. pipelines/demo checks the arguments and starts one of:

    blur.py BACKEND file INPUT OUTPUT
    blur.py BACKEND camera DEVICE

This is a program rather than a gst-launch-1.0 line because the elements depend on the streams
that the file turns out to hold.
"""
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

BLUR = "cameosegment backend={0} ! cameocomposite mode=blur backend={0}"
STILL = "imagefreeze num-buffers=90 ! video/x-raw,framerate=30/1"
ENCODE = "x264enc pass=qual quantizer=20 bitrate=100000 speed-preset=veryfast"
SMALLEST_SIDE = 16  # x264enc's limit.
# The queue is unlimited because the muxer takes no sound while x264 looks ahead.
SOUND = ("audioconvert ! audioresample ! avenc_aac bitrate=192000 "
         "! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0")


class Failure(Exception):
    pass


def say(text: str) -> None:
    print(f"demo: {text}", file=sys.stderr)


def play(pipeline: Gst.Pipeline) -> None:
    """Plays to the end. Ctrl-C ends the stream, so that a file is finished; a second one aborts."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    ending = False
    try:
        refused = pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE
        while len(signals) < 2:
            if signals and not ending:
                ending = True
                pipeline.send_event(Gst.Event.new_eos())
            message = pipeline.get_bus().timed_pop(100 * Gst.MSECOND)
            if message is None:
                if refused:
                    raise Failure("the pipeline did not start.")
            elif message.type == Gst.MessageType.EOS:
                return
            elif message.type == Gst.MessageType.ERROR:
                raise Failure(f"{message.src.get_name()}: {message.parse_error()[0].message}")
            elif message.type == Gst.MessageType.WARNING:
                say(f"warning: {message.parse_warning()[0].message}")
            elif message.type == Gst.MessageType.LATENCY:
                pipeline.recalculate_latency()
        raise Failure("aborted.")
    finally:
        pipeline.set_state(Gst.State.NULL)


def conforming(caps: str) -> list[str]:
    """Elements that give what players expect: upright, limited-range 4:2:0 of one even size."""
    fields = dict(re.findall(r"([\w-]+)=\(\w+\)([^,]+)", caps))
    width, height = int(fields["width"]), int(fields["height"])
    colorimetry = fields.get("colorimetry", "")
    right, bottom = (side % 2 if side > 1 else 0 for side in (width, height))
    wanted = (f"video/x-raw,format=I420,width={max(width - right, SMALLEST_SIDE)},"
              f"height={max(height - bottom, SMALLEST_SIDE)},"
              f"pixel-aspect-ratio={fields.get('pixel-aspect-ratio', '1/1')}")
    steps = []
    # The stock elements take full range with an unknown matrix for limited range, so name one.
    if colorimetry.startswith("1:0:") and not re.search("RGB|BGR|GBR|GRAY", fields["format"]):
        named = f"1:{3 if height > 576 else 4}:{colorimetry.removeprefix('1:0:')}"
        steps.append(f'capssetter caps="video/x-raw,colorimetry={named}"')
    # mp4mux cannot mark full range, and videoconvert changes the range only along with the matrix.
    if colorimetry.startswith("1:"):
        steps += ["videoconvert", "video/x-raw,format=BGRx"]
        wanted += ",colorimetry=bt709"
    return [*steps, "videoconvert", f"videocrop right={right} bottom={bottom}", "videoscale",
            wanted, "videoflip video-direction=auto"]


class Transcoder:
    """Blurs a file's first video stream, and keeps its first sound stream."""

    def __init__(self, source: str, target: Path, blur: str) -> None:
        self.has_video = False
        self._blur = blur
        self.pipeline = Gst.parse_launch(
            "filesrc name=source ! decodebin name=decoder mp4mux name=muxer ! filesink name=sink")
        self.pipeline.get_by_name("source").set_property("location", source)
        self.pipeline.get_by_name("sink").set_property("location", str(target))
        self.pipeline.get_by_name("decoder").connect("no-more-pads", self._streams_found)

    def _streams_found(self, decoder: Gst.Element) -> None:
        try:
            if not self.has_video:
                self._attach_streams(decoder)
        except GLib.Error as error:
            decoder.post_message(Gst.Message.new_error(decoder, error, ""))

    def _attach_streams(self, decoder: Gst.Element) -> None:
        streams: dict[str, tuple[Gst.Pad, str]] = {}
        for pad in decoder.srcpads:
            caps = (pad.get_current_caps() or pad.query_caps(None)).to_string()
            streams.setdefault(caps.partition("/")[0], (pad, caps))
        if "video" not in streams:
            raise GLib.Error("It has only other streams.")
        self.has_video = True

        pad, caps = streams["video"]
        steps = conforming(caps)
        if decoder.get_by_name("typefind").get_property("caps").to_string().startswith("image/"):
            steps.append(STILL)
        steps += ["queue", self._blur, "progressreport name=progress update-freq=2", ENCODE]
        self._attach(pad, " ! ".join(steps), "video_%u")
        if "audio" in streams:
            self._attach(streams["audio"][0], SOUND, "audio_%u")

    def _attach(self, pad: Gst.Pad, description: str, muxer_pad: str) -> None:
        branch = Gst.parse_bin_from_description(description, True)
        self.pipeline.add(branch)
        branch.link_pads("src", self.pipeline.get_by_name("muxer"), muxer_pad)
        pad.link(branch.get_static_pad("sink"))
        branch.sync_state_with_parent()


def blur_file(blur: str, source: str, output: str) -> None:
    with tempfile.TemporaryDirectory(prefix=".cameo-", dir=Path(output).parent) as scratch:
        partial = Path(scratch, "video.mp4")
        transcoder = Transcoder(source, partial, blur)
        try:
            play(transcoder.pipeline)
            if partial.stat().st_size == 0:
                raise Failure("the stream ended before its first frame.")
        except Failure as failure:
            if not transcoder.has_video:
                raise Failure(f"{source} holds no video that GStreamer can decode ({failure})")
            raise Failure(f"{failure}\n{output} was not written.")
        partial.replace(output)
    say(f"wrote {output}")


def blur_camera(blur: str, device: str) -> None:
    source = os.environ.get("CAMEO_DEMO_SOURCE") or "v4l2src name=webcam"
    sink = os.environ.get("CAMEO_DEMO_SINK") or "autovideosink sync=false"
    # Webcams offer their large raw sizes at a few frames a second. The queue drops what is late.
    pipeline = Gst.parse_launch(
        f"{source} ! video/x-raw,framerate=[15/1,1000/1];image/jpeg ! decodebin ! videoconvert "
        f"! queue leaky=downstream max-size-buffers=1 ! {blur} ! videoconvert ! {sink}")
    if webcam := pipeline.get_by_name("webcam"):
        webcam.set_property("device", device)
    say("press Ctrl-C to stop")
    play(pipeline)


def main(backend: str, kind: str, *paths: str) -> None:
    Gst.init(None)
    try:
        if kind == "camera":
            blur_camera(BLUR.format(backend), *paths)
        else:
            blur_file(BLUR.format(backend), *paths)
    except (Failure, GLib.Error, OSError) as error:
        say(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
