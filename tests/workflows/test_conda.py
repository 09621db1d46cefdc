import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.outside


def test_the_package_finds_onnx_runtime_by_itself(project, root):
    """The recipe packs the executables under test. A second compilation would double the time of all the tests."""
    recipe = yaml.safe_load((root / "workflows/conda/recipe.yaml").read_text())
    built = Path(shutil.which("ensemble-predict")).parent
    tools = shlex.join(str(built / path.stem) for path in (root / "crates/cli/src/bin").iterdir())
    copy = ['mkdir -p "$PREFIX/bin"', f'cp {tools} "$PREFIX/bin"', "echo none > THIRDPARTY.txt"]
    recipe["build"]["script"] = copy + [line for line in recipe["build"]["script"] if not line.startswith("cargo")]
    recipe["source"]["path"] = str(root)
    del recipe["requirements"]["build"]
    project.folder = project.folder.rename(project.folder.with_name("conda"))
    (project.folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))

    conda = shutil.which("micromamba") or shutil.which("conda")
    assert conda, "install micromamba or conda"
    create, channel = [conda, "create", "-y", "-q", "--override-channels", "-p"], project.folder / "channel"
    project.run(*create, project.folder / "tools", "-c", "conda-forge", "rattler-build", "patchelf")
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DYLIB_PATH"}
    clean["PATH"] += f":{project.folder}/tools/bin"
    flags = ["--output-dir", channel, "-c", "conda-forge", "--package-format", "conda:1"]
    project.run("tools/bin/rattler-build", "build", "-r", "recipe.yaml", *flags, env=clean)
    project.run(*create, project.folder / "env", "-c", channel, "-c", "conda-forge", "methyra")

    shutil.copy(root / "test-data/windows.tsv", project.folder)
    script = """
        kmerize 'my data/a genome.fa' -k 3 | w2v-train - -o vectors.txt
        cnn-train windows.tsv --architecture 4mcnlp --embeddings vectors.txt --epochs 1 -o m.onnx
        ensemble-predict 'my data/a genome.fa' --model m.onnx --summary run.json -o /dev/null
        ensemble-predict 'my data/a genome.fa' --species S.cerevisiae --modification 6mA -o sites.bed
    """
    project.run("/bin/bash", "-ec", script, env={"PATH": str(project.folder / "env/bin")})
    assert json.loads((project.folder / "run.json").read_text())["targets"][0]["members"][0]["engine"] == "onnx (cpu)"
    assert (project.folder / "sites.bed").read_text().startswith("chr1\t")
    assert "bootstrap" in (project.folder / "env/share/man/man1/cv-eval-score.1").read_text()
