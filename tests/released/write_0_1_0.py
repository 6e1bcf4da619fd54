"""Writes 0.1.0.tar.xz. It runs only with that release, commit 2766f16, and its tests on the path.

Its pictures are rendered. The network's kernels are one constant, so that they compress.
"""

import sys
import tarfile
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from emberwatch.training.onnx_graph import to_onnx
from emberwatch.training.team import Team
from emberwatch.watch.controls import Controls
from emberwatch.watch.office import Office
from emberwatch.watch.settings.added import Added
from emberwatch.watch.settings.file import read_settings
from support import record, run, shapes_dataset

from emberwatch.alarm.incidents import Alarm
from emberwatch.console.accounts import Accounts
from emberwatch.media.scenes import record_garden
from emberwatch.training import loop
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.export import save_model
from emberwatch.training.recipe import Recipe

SETTINGS = """\
cameras:
  - {name: north, url: 'rtsp://127.0.0.1:9/n', user: admin, password: 'a#b', area: barn}
  - {name: south, url: 'rtsp://127.0.0.1:9/s', area: barn, ignore_faults: [covered]}
  - name: yard
    url: http://127.0.0.1:9/snapshot.jpg
    night_sensitivity: high
    ignore: [[[0.1, 0.5], [0.3, 0.5], [0.3, 0.9]]]
    schedule: [{hours: 08:00-17:00, days: [mon], sensitivity: low}]
  - {name: shed, url: 'rtsp://127.0.0.1:9/shed'}
notifiers:
  - {name: first, webhook: 'http://127.0.0.1:9/'}
  - {name: second, webhook: 'http://127.0.0.1:9/', after_minutes: 7}
reminder_minutes: 4
retention: {days: 36500, gigabytes: 2}
data_dir: data
"""


def write_site(root):
    (root / "site.yaml").write_text(SETTINGS)
    settings = read_settings(root / "site.yaml")
    record_garden(root / "woodpile.mp4", seconds=2, fire=(-4, 60))
    run("watch", "woodpile.mp4", "--port", 0, "--data-dir", "data", cwd=root, check=True)
    (root / "woodpile.mp4").unlink()
    Accounts(settings.data_dir).set_password("ann", "long enough")
    Added(settings.data_dir).set("cameras", "gate", {"url": "rtsp://127.0.0.1:9/gate"})

    office = Office(settings, {"north": "barn", "south": "barn"}.get, "yard".__eq__)
    made = [record(office, name) for name in ("shed", "shed", "north", "south", "yard", "shed")]
    for each in made:
        office.desk.raise_alarm(each)
    office.desk.clear(made[0])
    office.desk.judge(made[1], "real", "a bin, put out", "ann")
    office.desk.clear(made[1])
    office.desk.acknowledge(made[5], "ann")
    controls = Controls(settings.cameras[2], Alarm({}), office.journal)
    controls.snooze(600, "ann")
    controls.change("ann", sensitivity="low")
    office.faults.report("gate", "offline", "Connection refused")
    time.sleep(5.1)
    office.tick()
    office.close(0)


def write_run(root, scratch):
    recipe = Recipe(size=64, batch=4, epochs=2, pretrained=False, multi_scale=False)
    data, folder = [shapes_dataset(scratch)], root / "run"
    training = loop.Run(data, recipe, folder, Team(torch.device("cpu")))
    plans = training._plans
    training._plans = lambda: (plan for plan, _ in zip(plans(), range(2), strict=False))
    training.train()
    for name in (loop.LAST, loop.BEST):
        saved = Checkpoint.load(folder / name)
        for group in saved.groups.values():
            for tensor in group.values():
                if tensor.ndim:
                    tensor.fill_(0.001)
        saved.save(folder / name)
    info = replace(saved.info, thresholds={"fire": 0.125, "smoke": 0.75})
    save_model(to_onnx(saved.network()), info, root / "model.onnx")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, TemporaryDirectory() as scratch:
        write_site(Path(folder))
        write_run(Path(folder), Path(scratch))
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            archive.add(folder, ".")
