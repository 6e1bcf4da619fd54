"""What the first release stored opens whole. `write_0_1_0.py` made the archive."""

import json
import sqlite3
import tarfile
import time
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from support import shapes_dataset

from emberwatch import Detector
from emberwatch.config.added import with_added
from emberwatch.config.file import read_settings
from emberwatch.console.accounts import Accounts
from emberwatch.errors import EmberwatchError
from emberwatch.service.identities import follow_identities
from emberwatch.service.site import Site
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import Recipe
from emberwatch.training.trainer import Trainer


@pytest.fixture
def root(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def rows(root, table):
    with closing(sqlite3.connect(root / "data/emberwatch.db")) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(f"SELECT * FROM {table}")]


def test_settings_and_logins(root):
    settings = with_added(read_settings(root / "site.yaml"))
    assert [camera.name for camera in settings.cameras] == "north south yard shed gate".split()
    assert (settings.reminder_minutes, settings.notifiers[1].after_minutes) == (4, 7)
    assert settings.cameras[2].schedule[0].sensitivity == "low"
    assert Accounts(settings.data_dir).verify("ann", "long enough")


def test_the_store_keeps_every_row_and_carries_on(root, clock):
    before = {table: rows(root, table) for table in ("incidents", "events", "outbox")}
    clock.jumped = before["events"][-1]["time"] + 60 - time.time()
    settings = read_settings(root / "site.yaml")
    site = Site(settings)
    for table, old in before.items():
        for was, now in zip(old, rows(root, table), strict=True):
            assert {key: now[key] for key in was.keys() - {"extent"}}.items() <= was.items()
    assert site.files.playable(site.find(1).token, fresh=True).stat().st_size > 10_000
    assert [site.find(n).sight for n in (1, 2)] == ["unknown", "no_longer_seen"]
    assert (site.find(3).verdict, site.find(3).note) == ("real", "a bin, put out")
    assert (site.find(7).answered_by, site.find(4).answered) == ("ann", None)
    assert follow_identities(with_added(settings), site).cameras[2].sensitivity == "low"
    assert with_added(settings).cameras[2].sensitivity == "low"

    panel = site.panel
    standing = {id: (r.sounding, r.progress.silenced) for id, r in panel.open.items()}
    assert standing == {4: (True, False), 5: (True, False), 6: (False, True), 7: (False, False)}
    box = json.loads(before["incidents"][6]["box"])
    assert asdict(panel.open[7].progress).items() >= {"flames": [box]}.items()
    assert panel.open[7].progress.extents == {"fire": 0.01}
    assert 0 < panel.snoozed_seconds("yard") <= 36_000
    assert panel.faults.of("gate")["cause"] == "Connection refused"

    for camera in with_added(settings).cameras:
        panel.add_camera(camera.name, camera.area)
    first, second = (sender.waiting for sender in site.outbox.senders.values())
    assert len(first) == len(before["outbox"]) > 0
    clock.elapsed = 400
    with site.change():
        panel.looked("gate", False)
    assert (first[-1].body["event"], first[-1].body["camera"]) == ("recovered", "gate")
    assert [(m.body["camera"], m.body["also"]) for m in second] == [("north", ["south"])]
    site.close(0)


def test_a_model_file(root):
    detector = Detector(root / "model.onnx")
    assert (detector.size, detector.info.thresholds) == (64, {"fire": 0.125, "smoke": 0.75})
    assert set(detector(np.zeros((64, 64, 3), np.uint8)).labels) == {"fire"}


def test_a_checkpoint_loads_and_its_run_resumes(root):
    assert Checkpoint.load(root / "run/best.safetensors").network()
    recipe = Recipe(size=64, batch=4, epochs=2, pretrained=False, multi_scale=False)
    data, group = [shapes_dataset(root / "shapes")], ProcessGroup(torch.device("cpu"))
    turned = replace(recipe, augmentation=replace(recipe.augmentation, quarter_turn=0.5))
    with pytest.raises(EmberwatchError, match="holds a run with augmentation"):
        Trainer(data, turned, root / "run", group)
    trainer = Trainer(data, recipe, root / "run", group)
    assert trainer.state.step == 2
    trainer.train()
    assert (trainer.state.step, trainer.state.finished) == (4, True)
