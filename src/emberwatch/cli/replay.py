"""`emberwatch replay`."""

from typing import Annotated

from typer import Argument

from emberwatch.cli.inputs import expand
from emberwatch.cli.options import Cluster, Json, Model, PrivateNetwork, Sensitivity, Size
from emberwatch.cli.output import Failures, emit, say
from emberwatch.errors import InputError
from emberwatch.media.files import VIDEO_SUFFIXES
from emberwatch.parallel import cores, in_threads
from emberwatch.service.cluster.scheduler_address import SchedulerAddress


def replay(
    videos: Annotated[list[str], Argument(help="Videos, or folders of them.")],
    model: Model = None,
    size: Size = None,
    sensitivity: Sensitivity = "normal",
    cluster: Cluster = None,
    private_network: PrivateNetwork = False,
    as_json: Json = False,
) -> None:
    """List the incidents that `watch` would have raised on recorded video."""
    from emberwatch.alarm.rules import SENSITIVITIES
    from emberwatch.pipeline.pipeline import Pipeline
    from emberwatch.pipeline.replay import replay as replay_video

    failures, level = Failures(), SENSITIVITIES[sensitivity]
    sources = [source for source, _ in expand(videos, VIDEO_SUFFIXES, failures)]
    if cluster:
        from emberwatch.service.cluster.archives import replay_on

        results = replay_on(SchedulerAddress(cluster, private_network), sources, model, size, level)
    else:
        pipeline, side_by_side = Pipeline(model, size, threads=1), cores() if sources[1:] else 1
        results = in_threads(
            lambda path: replay_video(path, pipeline, level), sources, side_by_side
        )
    for source, result in zip(sources, results, strict=True):
        if result.damage:
            failures.add(InputError(source, result.damage.cause))
            if not result.incidents:
                continue  # "No incident" would vouch for video that nobody saw.
        if as_json:
            incidents = [incident.to_json() for incident in result.incidents]
            emit({"source": source, "seconds": round(result.seconds, 2), "incidents": incidents})
            continue
        for incident in result.incidents:
            say(
                f"{source}: ALARM at {incident.alarm:.1f} s, {incident.peak.label} "
                f"from {incident.start:.1f} to {incident.end:.1f} s, "
                f"score {incident.peak.score:.2f}"
            )
        if not result.incidents:
            say(f"{source}: no incident in {result.seconds:.1f} s")
    failures.exit()
