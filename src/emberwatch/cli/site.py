"""`emberwatch init`, `doctor` and `drill`, and the settings that they share with `watch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from emberwatch.cli.options import SETTINGS_FILE, DataDir, Json, Sources
from emberwatch.cli.output import complain, emit, remark, say
from emberwatch.errors import EmberwatchError, InputError

if TYPE_CHECKING:
    from emberwatch.config.settings import Settings


def load_settings(sources: list[str] | None, **options: Any) -> "Settings":
    """From a YAML file, or from URLs, or else from the one here. Options replace the file's."""
    from emberwatch.address import Address
    from emberwatch.config.added import with_added
    from emberwatch.config.file import read_settings
    from emberwatch.config.settings import Settings

    sources = sources or [str(SETTINGS_FILE)] * SETTINGS_FILE.exists()
    local = [source for source in sources if not Address.parse(source).live]
    if files := [source for source in local if source.lower().endswith((".yaml", ".yml"))]:
        if len(sources) > 1:
            raise InputError(files[0], "give one settings file, or cameras, but not both")
        settings = read_settings(Path(files[0]))
    elif all(0 < len(source) <= 4096 for source in sources):
        settings = Settings.model_validate({"cameras": sources})
    else:
        raise EmberwatchError("a camera's address is empty, or too long")
    given = {key: value for key, value in options.items() if value is not None}
    settings = with_added(settings.model_copy(update=given))
    file = settings.path.absolute() if settings.path else "no settings file"
    remark(f"Using {file}, and the data folder {settings.data_dir.absolute()}")
    return settings


def existing_site(config: Path | None, data_dir: Path | None) -> "Settings":
    """For commands that would otherwise act, in the wrong folder, on a site that nobody runs."""
    settings = load_settings([str(config)] if config else [], data_dir=data_dir)
    if not (settings.path or data_dir or settings.data_dir.exists()):
        raise EmberwatchError(
            f"there is no {SETTINGS_FILE} or {settings.data_dir} here; run this where the service "
            "runs, or give --config or --data-dir"
        )
    return settings


def init(path: Annotated[Path, Argument()] = SETTINGS_FILE) -> None:
    """Write a settings file, with comments that explain it."""
    from emberwatch.config.file import write_settings

    write_settings(path)
    say(f"Wrote {path}. Add your cameras to it, and then run: emberwatch doctor {path}")


def doctor(sources: Sources = None, data_dir: DataDir = None, as_json: Json = False) -> None:
    """Try each camera, send each notifier a test message, and say what to fix."""
    from emberwatch.service.doctor import examine

    failed = False
    for check in examine(load_settings(sources, data_dir=data_dir)):
        failed |= check.result == "failed"
        if as_json:
            emit({"subject": check.subject, "result": check.result, "message": check.message})
        else:
            say(f"{check.result:8}{check.subject}: {check.message}")
    raise Exit(failed)


def drill(
    sources: Sources = None,
    camera: Annotated[
        list[str] | None, Option(help="A camera's name. Repeatable.", show_default="the first")
    ] = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Draw a flame on a live camera, and send it through the detector, alarm and notifiers."""
    from emberwatch.console.client import reach_service, run_drill

    failed = False
    with reach_service(load_settings(sources, data_dir=data_dir), complain) as client:
        for name, result in run_drill(client, camera):
            failed |= not result["passed"]
            if as_json:
                emit({"camera": name} | result)
            elif result["passed"]:
                say(f"{name}: passed, as incident {result['incident']}")
            else:
                say(f"{name}: FAILED: {result['cause']}")
    raise Exit(failed)
