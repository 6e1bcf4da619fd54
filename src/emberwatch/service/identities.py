"""At the start: which of the settings' cameras are those that the store knows."""

from contextlib import suppress

from emberwatch.config.added import Added
from emberwatch.config.fields import slug
from emberwatch.config.settings import Settings
from emberwatch.service.site import Site
from emberwatch.storage.files import view_token


def follow_identities(settings: Settings, site: Site) -> Settings:
    """A camera is the same one if its name is, or else if its address is."""
    if settings.damage:
        return settings
    roster, added = site.roster, Added(settings.data_dir)
    changes = added.changes("cameras")
    before = dict(changes)
    taken_over = _take_changes_from_store(settings, site, added)
    with suppress(OSError):  # A full disk must not keep the alarm from starting.
        for old, camera in roster.renamed(settings.cameras).items():
            if (filed_as := roster.entries[old].filed_as) in changes and not camera.added:
                changes[camera.filed_as] = changes.pop(filed_as)
            site.rename_camera(old, camera.name)
            site.log("rename", camera.name, was=old)
        for camera in filter(roster.is_another, settings.cameras):
            changes.pop(camera.filed_as, None)
            free_name(camera.name, site)
        if taken_over or changes != before:
            added.save()
        for id in taken_over:
            site.store.delete("states", id)
    return added.applied_to(settings.filed)


def free_name(name: str, site: Site) -> None:
    """A camera that is gone keeps its records, under another name."""
    if entry := site.roster.entries.get(name):
        past = site.roster.name_for_the_past(name)
        with site.change() as panel:
            site.rename_camera(name, past)
            panel.remove_camera(past)
            site.files.delete(view_token(entry.id))
            entry.id, entry.state = slug(past), "removed"


def _take_changes_from_store(settings: Settings, site: Site, added: Added) -> list[str]:
    """0.1.0 kept the console's zones and sensitivity there. Gives their rows."""
    rows = []
    for camera in settings.cameras:
        if row := site.store.get("states", f"changes:{camera.name}"):
            filed, saved = camera.values(defaults=True) | camera.values(), row["body"].items()
            values = {key: each["value"] for key, each in saved if each["instead_of"] == filed[key]}
            added.put("cameras", camera, camera.changed(values), settings.filed)
            rows.append(row["id"])
    return rows
