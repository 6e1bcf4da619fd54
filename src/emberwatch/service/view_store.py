"""What a camera has learned of its own view, and the pictures that show people a change."""

from typing import cast

import cv2
import numpy as np

from emberwatch.detections import Pixels
from emberwatch.media.pictures import to_jpeg
from emberwatch.media.scaling import resize
from emberwatch.pipeline.health import Learned
from emberwatch.service.reports import Picture, ViewsLearned
from emberwatch.service.site import Site
from emberwatch.storage.files import view_token

_SIDE = 512


class ViewStore:
    def __init__(self, site: Site, camera: str, id: str, live: bool) -> None:
        """Nothing is kept of a file: the next one of that name may show something else."""
        self._site, self._id, self._live = site, f"views:{camera}", live
        self.token = view_token(id)

    def learned(self) -> Learned:
        row = self._site.store.get("states", self._id)
        return row["body"] if row and self._live else {}

    def keep(self, report: ViewsLearned) -> None:
        if self._live:
            self._site.store.put("states", {"id": self._id, "body": report.learned})
        if report.picture:
            self._site.files.save(self.token, "frame.jpg", to_jpeg(report.picture.pixels(_SIDE)))

    def forget(self) -> None:
        self._site.store.delete("states", self._id)

    def compare(self, now: Picture) -> None:
        """Save the known view and the new one side by side, as the snapshot of `token`."""
        pictures = [now.pixels(_SIDE)]
        if jpeg := self._site.files.read(self.token, "frame.jpg"):
            old = cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
            pictures.insert(0, resize(old, *pictures[0].shape[1::-1]))
        self._site.files.save(self.token, "snapshot.jpg", to_jpeg(np.hstack(pictures)))
