"""The usual RTSP paths of common brands, for cameras without ONVIF."""

from emberwatch.errors import RefusedError

BRANDS = {
    "hikvision": ("Streaming/Channels/{n}01", "Streaming/Channels/{n}02"),
    "dahua": ("cam/realmonitor?channel={n}&subtype=0", "cam/realmonitor?channel={n}&subtype=1"),
    "reolink": ("Preview_{n:02}_main", "Preview_{n:02}_sub"),
    "axis": (
        "axis-media/media.amp?camera={n}",
        "axis-media/media.amp?camera={n}&resolution=640x360",
    ),
    "tapo": ("stream1", "stream2"),
    "uniview": ("unicast/c{n}/s0/live", "unicast/c{n}/s1/live"),
}
"""The main stream's and the sub-stream's, for channel `n`."""


def usual_urls(brand: str, host: str, channel: int = 1) -> dict[str, str]:
    if (paths := BRANDS.get(brand.lower())) is None:
        raise RefusedError(f"no brand is named {brand!r}; choose from {', '.join(BRANDS)}")
    if channel > 1 and "{n" not in paths[0]:
        raise RefusedError(f"{brand} cameras have no channels")
    urls = (f"rtsp://{host}/{path.format(n=channel)}" for path in paths)
    return dict(zip(("url", "sub_url"), urls, strict=True))
