"""A pair whose streams start at different moments, on the streams' own clocks."""

import pytest
from support import encode, pictures_of, wall

from emberwatch.address import Address
from emberwatch.media.packet_buffer import PacketBuffer
from emberwatch.media.video import Video
from emberwatch.pipeline.frame_sampler import FrameSampler
from emberwatch.pipeline.pipeline import Pipeline

ONE_KEYFRAME = {"x264-params": "keyint=999:scenecut=0:bframes=0", "preset": "veryfast"}


def used_main_stream(sub_path, main_path, lead):
    """Whether any look took the main stream's pixels, when `lead` of its packets came first."""
    pipeline = Pipeline(size=256, threads=1)
    processor = pipeline.new_processor(alarm := pipeline.new_alarm())
    processor.main = stream = pipeline.new_main_stream(alarm)
    with Video(Address.file(sub_path)) as sub, Video(Address.file(main_path)) as main:
        sampler, buffer = FrameSampler(sub.decoder), PacketBuffer(main.coding)
        packets, now, used = [None] * lead + list(sub.packets()), 0, False
        for main_packet, packet in zip(main.packets(), packets, strict=False):
            buffer.add(main_packet)
            stream.advance(now := packet.time if packet else now, buffer, eager=True, hurried=False)
            list(processor.take(sampler, [packet] if packet else []))
            used = used or processor.sharp is not None
    assert alarm.open
    return used


@pytest.mark.parametrize("lead", [0, 10])
@pytest.mark.parametrize("same_place", [True, False])
def test_a_main_stream_is_used_only_once_it_is_seen_to_show_the_same_place(
    tmp_path, blaze_video, same_place, lead
):
    pictures = pictures_of(blaze_video) if same_place else [wall(640, 360)] * 40
    main = encode(tmp_path / "main.mp4", pictures, options=ONE_KEYFRAME)
    assert used_main_stream(blaze_video, main, lead) == same_place
