"""`emberwatch discover` and `emberwatch import`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from emberwatch.address import Address
from emberwatch.cli.options import SETTINGS_FILE, Json
from emberwatch.cli.output import complain, emit, say
from emberwatch.discovery.brands import BRANDS, usual_urls
from emberwatch.errors import EmberwatchError


def discover(
    device: Annotated[
        str | None,
        Argument(help="onvif://user:password@host, or a host.", show_default="the local network"),
    ] = None,
    brand: Annotated[
        str | None, Option(help=f"Give its usual paths instead: {', '.join(BRANDS)}.")
    ] = None,
    channels: Annotated[int, Option(min=1, max=256, help="A recorder's, with --brand.")] = 1,
    as_json: Json = False,
) -> None:
    """List the cameras on the local network, or one camera's or recorder's streams."""
    if not device:
        if brand:
            raise EmberwatchError("--brand needs the camera's host")
        return _list_devices(as_json)
    address = Address.parse(device if "://" in device else f"onvif://{device}")
    found: list[tuple[dict[str, Any], str]] = []
    if brand:
        host = address.shown.partition("://")[2]
        found = [(usual_urls(brand, host, n + 1), "not tried") for n in range(channels)]
    elif address.scheme == "onvif":
        from emberwatch.discovery.onvif import read_channels

        every = read_channels(address)
        found = [({"url": address.shown, "channel": each.number}, str(each)) for each in every]
    else:
        raise EmberwatchError("give the camera as onvif://user:password@host")
    if not as_json:
        say("cameras:")
    for number, (keys, remark) in enumerate(found, 1):
        name = f"{address.name}-{keys.get('channel', number)}" if found[1:] else address.name
        if as_json:
            emit({"name": name, **keys, "description": remark})
            continue
        say(f"  - name: {json.dumps(name)}  # {remark}")
        for key, value in (keys | {"user": address.login[0] or "admin"}).items():
            say(f"    {key}: {json.dumps(value)}")
        say("    password: ${CAMERA_PASSWORD}")
    return None


def _list_devices(as_json: bool) -> None:
    from emberwatch.discovery.probe import find_devices

    for found in (devices := find_devices()):
        emit(found._asdict()) if as_json else say("  ".join(filter(None, found)))
    if not devices:
        complain("no camera answered; turn ONVIF on in it, and run this on the same network")
        raise Exit(1)


def import_cameras(
    file: Annotated[Path, Argument(help="Frigate's or go2rtc's settings.")],
    out: Annotated[Path, Option(help="The settings file to write.")] = SETTINGS_FILE,
) -> None:
    """Write a settings file with the cameras of Frigate's or go2rtc's."""
    import yaml

    from emberwatch.config.file import write_settings
    from emberwatch.discovery import importing
    from emberwatch.structured import MAX_YAML_BYTES, read_bytes

    cameras, remarks = importing.import_cameras(str(file), read_bytes(file, MAX_YAML_BYTES))
    write_settings(out, yaml.safe_dump(cameras, sort_keys=False, allow_unicode=True, width=5000))
    for remark in remarks:
        complain(remark)
    say(f"Wrote {out}, with {', '.join(camera['name'] for camera in cameras)}.")
    say(f"Add a notifier to it, and then run: emberwatch doctor {out}")
