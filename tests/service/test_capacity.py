from support import json_lines, run


def test_benchmark_gives_a_consistent_count_and_names_a_bad_file(tmp_path, calm_video):
    (tmp_path / "empty.mp4").touch()
    result = run("benchmark", tmp_path / "empty.mp4", calm_video, "--json")
    assert result.returncode == 1
    assert result.stderr.endswith("empty.mp4: the file is empty\n")
    (row,) = json_lines(result.stdout)
    assert (row["width"], row["height"]) == (640, 360)
    assert 0 < row["cameras"] * (row["quiet_ms"] - 0.05) <= 700 * row["cores"]
