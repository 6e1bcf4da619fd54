"""`emberwatch report`, `backup` and `restore`."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from emberwatch.atomic import replacing
from emberwatch.cli.options import Config, DataDir
from emberwatch.cli.output import complain, say
from emberwatch.cli.site import existing_site

_USUAL_DAYS = 30


def _moment(text: str, option: str, whole_day: bool = False) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return (moment + timedelta(days=whole_day and len(text) <= 10)).astimezone()
    except (ValueError, OverflowError):
        raise BadParameter("write 2027-01-31, or 2027-01-31T18:00", param_hint=option) from None


def report(
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    since: Annotated[str | None, Option(help="A date.", show_default="30 days before")] = None,
    until: Annotated[str | None, Option(help="A date, included.", show_default="now")] = None,
    commissioning: Annotated[
        bool, Option("--commissioning", help="Only the commissioning sheet.")
    ] = False,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Write a printable report of a period, whether or not the service is running."""
    from emberwatch.reports import pages

    end = _moment(until, "--until", whole_day=True) if until else datetime.now().astimezone()
    start = _moment(since, "--since") if since else end - timedelta(days=_USUAL_DAYS)
    if start >= min(end, datetime.now().astimezone()):
        raise BadParameter("the period must start before it ends, and before now")
    if out.suffix.lower() not in (".html", ".htm"):
        raise BadParameter("its name must end in .html", param_hint="--out")
    folder, span = existing_site(config, data_dir).data_dir, (start.timestamp(), end.timestamp())
    page = pages.commissioning_sheet(folder) if commissioning else pages.report(folder, *span)
    with replacing(out) as staged:
        staged.write_text(page, encoding="utf-8", errors="replace")
    say(f"Wrote {out}")


def backup(file: Path, config: Config = None, data_dir: DataDir = None) -> None:
    """Copy the records, clips, users and settings into one file. The service may be running."""
    from emberwatch.storage.backup import back_up

    for path in back_up(existing_site(config, data_dir), file):
        complain(f"{path} is not in the backup, as it is outside the settings file's folder")
    say(f"Wrote {file}. It holds the cameras' passwords, so keep it private.")


def restore(
    file: Annotated[Path, Argument(help="From `emberwatch backup`.")],
    data_dir: Annotated[Path | None, Option(show_default="where it was, from here")] = None,
) -> None:
    """Put a backup's settings in this folder, and its records in the data folder."""
    from emberwatch.storage import backup

    folder, settings = backup.restore(file, data_dir, Path())
    say(
        f"Restored. Start it with: emberwatch watch {settings or ''} --data-dir {folder}".replace(
            "  ", " "
        )
    )
