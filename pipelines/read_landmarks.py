#!/usr/bin/python3
"""Usage: pipelines/read_landmarks.py VIDEO

Prints where each person's nose is, from the metadata on each frame.
Unless Cameo is installed, run it inside `meson devenv -C build -w .`.
"""
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstCameo", "1.0")
from gi.repository import Gst, GstCameo  # noqa: E402

NOSE = 0


def print_noses(sink: Gst.Element) -> Gst.FlowReturn:
    # The metadata lives only as long as its buffer, so keep the buffer while reading.
    buffer = sink.emit("pull-sample").get_buffer()
    meta = GstCameo.buffer_get_cameo_pose_meta(buffer)
    if meta is None:  # An element such as videocrop has dropped it.
        return Gst.FlowReturn.OK
    for index in range(meta.get_n_poses()):
        _, person, score = meta.get_pose(index)
        _, nose = meta.get_landmark(index, NOSE)
        print(f"{buffer.pts / Gst.SECOND:.3f} s: person {person} (score {score:.2f}) "
              f"has the nose at {nose.x:.3f}, {nose.y:.3f}")
    return Gst.FlowReturn.OK


def main(video: str) -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "filesrc name=source ! decodebin ! videoconvert ! videoflip video-direction=auto "
        "! cameopose max-poses=4 ! appsink name=sink sync=false emit-signals=true")
    pipeline.get_by_name("source").set_property("location", video)
    pipeline.get_by_name("sink").connect("new-sample", print_noses)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        message = None
        while message is None:  # Short waits let Ctrl-C through.
            message = pipeline.get_bus().timed_pop_filtered(
                100 * Gst.MSECOND, Gst.MessageType.EOS | Gst.MessageType.ERROR)
    finally:
        pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        sys.exit(f"{video}: {message.parse_error()[0].message}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
