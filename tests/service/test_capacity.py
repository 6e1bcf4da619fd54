from support import json_lines, run

from emberwatch.service.capacity import Capacity, paired


def test_benchmark_gives_a_consistent_count_and_names_a_bad_file(tmp_path, calm_video):
    (tmp_path / "empty.mp4").touch()
    result = run("benchmark", tmp_path / "empty.mp4", calm_video, "--json")
    assert result.returncode == 1
    assert result.stderr.endswith("empty.mp4: the file is empty\n")
    (row,) = json_lines(result.stdout)
    assert (row["width"], row["height"]) == (640, 360)
    assert 0 < row["cameras"] * (row["quiet_ms"] - 0.05) <= 700 * row["cores"]


def test_a_pair_costs_its_sub_stream_and_a_little_more(calm_video):
    result = run("benchmark", calm_video, "--sub-stream", calm_video, "--json")
    alone, pair = json_lines(result.stdout)
    assert pair["stream"] == f"{calm_video} with {calm_video}"
    main, sub = (
        Capacity("main", 1920, 1080, 60, 100, 0, ""),
        Capacity("sub", 640, 360, 6, 40, 0, ""),
    )
    assert 6 < paired(main, sub).quiet_ms < 9
    assert pair.keys() == alone.keys()
