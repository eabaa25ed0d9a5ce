"""The raw frames that both sides of the benchmark work on. They come from the real clips.

Run as a program, it makes those that are missing in the folder CAMEO_BENCH_FRAMES.
"""
import os
import subprocess
from pathlib import Path

FRAMES = 16
NV12 = "-pix_fmt nv12"
DESK = "crop=640:360:0:60,scale={}:out_color_matrix=bt709"
ROOM = ("crop=360:720:180:300,scale=400:800,pad=480:1080:40:140:white,split=4[a][b][c][d];"
        "[a][b][c][d]hstack=4")

# For each file: the clip, ffmpeg's filters, and its output options.
RECIPES = {
    "desk_1080p.NV12": ("book.mkv", DESK.format("1920:1080"), NV12),
    "desk_1080p.P010_10LE": ("book.mkv", DESK.format("1920:1080"), "-pix_fmt p010le"),
    "desk_1080p.v210": ("book.mkv", DESK.format("1920:1080"), "-c:v v210"),
    "desk_2160p.NV12": ("book.mkv", DESK.format("3840:2160"), NV12),
    "squats_1080p.NV12": ("pose_squats.mp4", "scale=-2:1080,pad=1920:1080:-1:0:gray", NV12),
    "room_1080p.NV12": ("pose_squats.mp4", ROOM, NV12),
}


def path_of(name: str) -> Path:
    return Path(os.environ["CAMEO_BENCH_FRAMES"], name)


def main() -> None:
    for name, (clip, filters, options) in RECIPES.items():
        path = path_of(name)
        if path.exists():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_name("part")
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", "-ss", "1", "-i",
                        str(Path(os.environ["CAMEO_TEST_DATA"], "clips", clip)), "-vf", filters,
                        "-frames:v", str(FRAMES), *options.split(), "-f", "rawvideo", str(part)],
                       check=True)
        part.rename(path)


if __name__ == "__main__":
    main()
