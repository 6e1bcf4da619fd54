import av
import pytest

from emberwatch.address import Address
from emberwatch.media import decoder
from emberwatch.media.decoder import Decoder
from emberwatch.media.video import Video


def decode(path, hardware, alone):
    with Video(Address.file(path)) as video:
        video.coding.hardware, own, packets = hardware, Decoder(video.coding), list(video.packets())
    if alone:
        frames = [own.decode_alone(packet) for packet in packets if packet.keyframe]
    else:
        frames = [frame for packet in packets for frame in own.decode(packet)] + own.drain()
    return [frame.pixels().sum() for frame in frames], video.coding.hardware_failure


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize(
    ("stand_in", "failure"), [("h264", None), ("mjpeg", "it failed to decode this stream")]
)
def test_a_device_that_fails_loses_no_frame(calm_video, monkeypatch, alone, stand_in, failure):
    monkeypatch.setattr(
        decoder, "hardware_context", lambda *_: av.CodecContext.create(stand_in, "r")
    )
    assert decode(calm_video, "cuda", alone) == (decode(calm_video, None, alone)[0], failure)


@pytest.mark.parametrize("hardware", ["vaapi", "cuda", "v4l2"])
def test_with_or_without_the_device_every_keyframe_is_decoded(calm_video, hardware):
    assert len(decode(calm_video, hardware, alone=True)[0]) == 2
