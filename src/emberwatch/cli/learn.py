"""`emberwatch learn`."""

from typing import Annotated, Any

from typer import Exit, Option

from emberwatch.cli.options import Config, DataDir, Json
from emberwatch.cli.output import complain, emit, say
from emberwatch.cli.site import existing_site
from emberwatch.errors import EmberwatchError


def learn(
    camera: Annotated[
        list[str] | None,
        Option(help="A camera's name. Repeatable.", show_default="all with enough marked false"),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only propose it, to be looked at in the console.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Forget what was learned.")] = False,
    config: Config = None,
    data_dir: DataDir = None,
    as_json: Json = False,
) -> None:
    """Teach cameras the look-alikes of their false alarms, if that proves better and safe."""
    from emberwatch.console.client import camera_ids, reach_service

    with reach_service(existing_site(config, data_dir), complain) as client:
        ids, refused = camera_ids(client, camera), False

        def ask(method: str, name: str, body: object = None) -> Any:
            path = f"/api/cameras/{ids[name]}/look-alikes"
            reply = client.request(method, path, json=body, timeout=None)
            if reply.is_client_error:
                raise EmberwatchError(f"{name}: {reply.json()['detail']}")
            return reply.raise_for_status().json()

        states = {name: ask("GET", name) for name in camera or ids}
        if undo:
            for name, state in states.items():
                if state["in_use"] and not dry_run:
                    ask("DELETE", name)
                done = "would be forgotten" if dry_run else "forgotten"
                result = {"camera": name, "result": done if state["in_use"] else "nothing to undo"}
                emit(result) if as_json else say(f"{name}: {result['result']}")
            return
        ready = [name for name, state in states.items() if state["marked_false"] >= state["needed"]]
        for name in camera or ready or [max(states, key=lambda n: states[n]["marked_false"])]:
            proposed = ask("POST", name)["proposed"]
            evidence = proposed["evidence"]
            outcome = "refused" if evidence["refusal"] else "proposed" if dry_run else "in use"
            if outcome == "in use":
                ask("PUT", name, {"id": proposed["id"]})
            refused |= outcome == "refused"
            if as_json:
                emit({"camera": name, "result": outcome} | evidence)
            else:
                _print(name, outcome, evidence)
    raise Exit(refused)


def _print(name: str, outcome: str, evidence: dict[str, Any]) -> None:
    learned = f"learned from {len(evidence['learned_from'])} false alarms"
    say(f"{name}: {outcome}: {evidence['refusal'] or learned}")
    for kind in ("false_alarms", "real_fires"):
        if rows := evidence[kind]:
            before, after = (sum(r[key] is not None for r in rows) for key in ("before", "after"))
            held_out = f"{len(rows)} {kind.replace('_', ' ')} that it did not learn from"
            say(f"  of {held_out}, {before} alarmed before, and {after} with it")
    for drawn in evidence["drawn"]:
        result = "did not alarm" if drawn["seconds"] is None else f"alarmed in {drawn['seconds']} s"
        say(f"  a {drawn['kind']} drawn at a look-alike's own place {result}")
