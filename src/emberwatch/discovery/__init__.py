"""Finding cameras and their streams: ONVIF, brands' usual paths, and other programs' settings."""
