"""The site's state on everything that shows it: MQTT's topics, relays and the heartbeat."""

from collections.abc import Callable
from threading import Event, Thread

from emberwatch.config.settings import RelaySettings, Settings
from emberwatch.notifications.heartbeat import beat
from emberwatch.notifications.http import Endpoint
from emberwatch.notifications.notifiers import Indicators, Shown
from emberwatch.notifications.relays import Relay
from emberwatch.service.site import Site


class Outputs:
    def __init__(self, settings: Settings) -> None:
        url = settings.heartbeat
        self._heartbeat = Endpoint("heartbeat", url.get_secret_value()) if url else None
        self.relays = {each.name: Relay(each) for each in settings.relays}
        self._protecting = False

    def start(self, alive: Callable[[], bool], stop: Event) -> None:
        if heartbeat := self._heartbeat:
            arguments = heartbeat, lambda: self._protecting and alive(), stop
            Thread(target=beat, args=arguments, name="heartbeat", daemon=True).start()

    @property
    def _relays(self) -> list[Relay]:
        return list(self.relays.values())

    def replace_relay(self, name: str | None, settings: RelaySettings | None) -> None:
        """One that is taken out is left off, or a siren would sound for ever."""
        relays = dict(self.relays)
        if name is not None:
            (old := relays.pop(name)).set(False)
            old.stop(0)
        self.relays = relays | ({settings.name: Relay(settings)} if settings else {})

    def faults(self) -> dict[str, str]:
        failing = {f"relay {r.settings.name}": r.failure for r in self._relays if r.failure}
        return {kind: f"{kind} is failing: {cause}" for kind, cause in failing.items()}

    def shown(self, site: Site) -> Shown:
        with site.change() as panel:
            cameras = {
                name: Indicators(
                    bool(panel.indicated(name)),
                    bool(panel.faults.of(name)),
                    panel.is_seeing(name),
                    site.roster.entries[name].id,
                )
                for name in panel.cameras
            }
            return Shown(cameras, bool(panel.indicated()), bool(panel.faults.of_service()))

    def update(self, site: Site) -> None:
        with site.change() as panel:
            shown = self.shown(site)
            self._protecting = self._is_protecting(site)
            siren = any(record.sounding for record in panel.alarms())
            signals = {
                "alarm": shown.alarm,
                "siren": siren,
                "fault": panel.healthy and bool(shown.cameras),
            }
        for sender in site.outbox.senders.values():
            sender.notifier.show(shown)
        for relay in self._relays:
            relay.set(signals[relay.settings.signal])

    def _is_protecting(self, site: Site) -> bool:
        """Some camera sees, and each camera's fire would reach somebody.

        That one camera is blind is for the notifiers to tell, as long as they can.
        """
        panel = site.panel
        working = {name for name, sender in site.outbox.senders.items() if not sender.failure}
        wired = any(r.settings.signal != "fault" and not r.failure for r in self._relays)
        attended = [name for name in panel.cameras if name not in panel.routes.unattended]
        told = all(working.intersection(panel.routes.of_fire(name)) for name in attended)
        told = told if site.outbox.senders else wired
        return told and any(map(panel.could_see_a_fire, panel.cameras))

    def stop(self, deadline: float) -> None:
        for relay in self._relays:
            relay.stop(deadline)
