"""`emberwatch replay`."""

from typing import Annotated

from typer import Argument

from emberwatch.cli.inputs import expand
from emberwatch.cli.options import Json, Model, Sensitivity, Size
from emberwatch.cli.output import Failures, emit, say


def replay(
    videos: Annotated[list[str], Argument(help="Videos, or folders of them.")],
    model: Model = None,
    size: Size = None,
    sensitivity: Sensitivity = "normal",
    as_json: Json = False,
) -> None:
    """List the incidents that `watch` would have raised on recorded video."""
    from emberwatch.alarm.rules import SENSITIVITIES
    from emberwatch.media.files import VIDEO_SUFFIXES
    from emberwatch.pipeline.replay import replay as replay_video
    from emberwatch.pipeline.sentry import Sentry

    failures, sentry = Failures(), Sentry(model, size)
    for source, _ in expand(videos, VIDEO_SUFFIXES, failures):
        with failures.caught():
            result = replay_video(source, sentry, SENSITIVITIES[sensitivity])
            if result.damage:
                failures.add(result.damage)
                if not result.incidents:
                    continue  # "No incident" would vouch for video that nobody saw.
            if as_json:
                incidents = [incident.to_json() for incident in result.incidents]
                emit(
                    {"source": source, "seconds": round(result.seconds, 2), "incidents": incidents}
                )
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
