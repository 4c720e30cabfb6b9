import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.broker import ROOT
from tests.support.cluster import environment


def test_the_wheel_runs_the_demo_and_its_report_outside_the_checkout(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = (
        "import streams.cli, ucd_core.seeds as seeds, sys;"
        "print(streams.__file__, seeds.__file__, len(seeds.generate(5, 0)), file=sys.stderr);"
        "streams.cli.main()"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "demo", "--report", "r.html"],
        cwd=tmp_path / "site",
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count(str(tmp_path))) == (0, 2), result.stderr
    assert result.stdout.count('"raised"') == 4
