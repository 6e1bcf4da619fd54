"""`/healthz` and `/metrics`."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from emberwatch.console.api.context import TheService, gives
from emberwatch.service.service import Service

router = APIRouter(tags=["monitoring"])


class _Figures(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service, site = self._service, self._service.site
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        up = gauge("emberwatch_camera_up", "1 if it is seeing", labels=["camera"])
        incidents = gauge("emberwatch_open_incidents", "Not over yet", labels=["camera"])
        looks = counter("emberwatch_looks", "Frames looked at", labels=["camera"])
        for name, camera in service.cameras.items():
            up.add_metric([name], site.panel.is_seeing(name))
            incidents.add_metric([name], len(site.panel.alarms(name)))
            looks.add_metric([name], camera.looks)
        waiting = gauge("emberwatch_outbox_waiting", "Not delivered yet", labels=["notifier"])
        delivered = counter("emberwatch_delivered", "Messages taken", labels=["notifier"])
        for name, sender in site.outbox.senders.items():
            waiting.add_metric([name], len(sender.waiting))
            delivered.add_metric([name], sender.delivered)
        yield from (up, incidents, looks, waiting, delivered)
        lag, faults = service.pool.lag_seconds, len(site.panel.faults.of_service())
        yield GaugeMetricFamily("emberwatch_lag_seconds", "The longest wait for the CPU", lag)
        yield GaugeMetricFamily("emberwatch_service_faults", "Overload, storage, notifiers", faults)


@router.get("/healthz")
async def health(service: TheService) -> Response:
    """503 if the service has stopped looking. It is `ok` only while all is seen to work."""
    if not service.alive:
        return JSONResponse({"status": "stuck"}, 503)
    panel = service.site.panel
    alarms = {"alarms": count} if (count := len(panel.alarms())) else {}
    return JSONResponse({"status": "ok" if panel.healthy else "degraded"} | alarms)


@router.get("/metrics", **gives("text/plain"))
def metrics(service: TheService) -> Response:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(service))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
