import av
import numpy as np
import pytest
from support import encode

from emberwatch.address import Address
from emberwatch.media.clips import ClipWriter, write_playable
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.video import Video

CODINGS = [
    ("a.ts", "h264", {"x264-params": "keyint=20:scenecut=0:bframes=3:b-adapt=0"}),
    ("a.mp4", "h264", {"x264-params": "keyint=20:scenecut=0"}),
    ("a.ts", "hevc", {"x265-params": "keyint=20:scenecut=0:open-gop=0:log-level=none"}),
    ("a.avi", "mjpeg", {}),
    ("a.nut", "rawvideo", {}),
]


def taped(path, codec, options):
    pictures = [np.full((64, 96, 3), 20 + 2 * number, np.uint8) for number in range(100)]
    with Video(Address.file(encode(path, pictures, 10, codec, options))) as video:
        video.prepare_for_clips()
        buffer = PacketBuffer(video.coding)
        for packet in video.packets():
            buffer.add(packet)
    return buffer


@pytest.mark.parametrize(("name", "codec", "options"), CODINGS)
def test_a_clip_of_a_closed_stream_has_its_frames_in_order(tmp_path, name, codec, options):
    buffer = taped(tmp_path / name, codec, options)
    writer = ClipWriter(tmp_path / "clip.mkv", buffer.coding)
    writer.write(buffer.read(buffer.number_at(4.05))[0])
    writer.close()
    write_playable(tmp_path / "clip.mkv", tmp_path / "clip.mp4")
    for clip, kept in (("clip.mkv", codec), ("clip.mp4", "h264")):
        with av.open(tmp_path / clip) as container:
            assert container.streams.video[0].codec.name == kept
            levels = [frame.to_ndarray(format="rgb24").mean() for frame in container.decode()]
        assert levels == pytest.approx(range(100, 220, 2), abs=4)


def test_a_tape_forgets_only_what_no_later_frame_needs(tmp_path):
    name, codec, options = CODINGS[1]
    buffer = taped(tmp_path / name, codec, options)
    buffer.forget_before(5.5)
    packets, following = buffer.read(0)
    assert (packets[0].time, packets[0].keyframe, len(packets), following) == (4, True, 60, 100)
    assert buffer.read(following) == ([], 100)
