"""What to check, in plain words, when a camera fails."""

_CAMERA = {
    "401": "the user or password is wrong",
    "403": "this user may not watch the stream",
    "404": "the path after the host is wrong; the camera's manual has it",
    "400": "the path after the host is wrong; the camera's manual has it",
    "5xx": "the camera is busy; close other viewers, or restart it",
    "connection refused": "check the port, and that the stream is switched on in the camera",
    "no route": "check the address, the camera's power and its cable",
    "unreachable": "check the address, and this machine's network",
    "name or service": "check the host name",
    "name resolution": "check the host name",
    "resolve": "check the host name",
    "input/output error": "check the host name and the port",
    "timed out": "check the address, the camera's power and its cable",
    "timeout": "check the address, the camera's power and its cable",
    "no video is arriving": "check the address, and that this machine can reach the camera",
    "protocol not found": "an address starts with rtsp://, http:// or onvif://",
    "no such file": "check the path, or that the webcam is plugged in",
    "no frame could be decoded": "set the camera to H.264 or H.265, without encryption",
}


def advice(cause: str) -> str | None:
    return next((text for sign, text in _CAMERA.items() if sign in cause.lower()), None)
