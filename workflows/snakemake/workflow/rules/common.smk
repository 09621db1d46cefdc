import csv
from pathlib import Path

from snakemake.exceptions import WorkflowError

DATA = Path(config["data"])
TRAINING = DATA / "idna-ms/train.tsv.gz"


def read_samples(path):
    """The rows by sample, without their empty cells."""
    samples = {}
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="," if path.endswith(".csv") else "\t", restval="")
        for cells in rows:
            place = f"{path} line {rows.line_num}"
            if None in cells:
                raise WorkflowError(f"{place}: more fields than the header has")
            row = {key.strip().lower(): cell.strip() for key, cell in cells.items() if cell.strip()}
            if not row:
                continue
            try:
                validate(row, "../schemas/samples.schema.yaml")
            except WorkflowError as error:
                raise WorkflowError(f"{place}: {error}") from None
            if samples.setdefault(row["sample"], row) is not row:
                raise WorkflowError(f"{place}: a second sample is named {row['sample']}")
    return samples


SAMPLES = read_samples(config["samples"]) if "samples" in config else {}
LEARNERS = [name for name, row in SAMPLES.items() if "calls" in row]
SHARDS = range(1, config["scan"]["shards"] + 1)


def all_sites(wildcards):
    if not SAMPLES:
        raise WorkflowError("there are no samples: name a sheet that has some, as with --config samples=samples.tsv")
    return collect("results/samples/{sample}/sites.bed", sample=SAMPLES)


def cell(column):
    return lambda wildcards: SAMPLES[wildcards.sample][column]


def organism(wildcards):
    row = SAMPLES[wildcards.sample]
    return [f"--{column}={row[column]}" for column in ["species", "modification"] if column in row]


def model(wildcards):
    row = SAMPLES[wildcards.sample]
    return [f"results/samples/{wildcards.sample}/model.onnx"] if "calls" in row else row.get("model", [])


def flagged(flag, name):
    """The flag before each of the rule's input files of that name."""
    files = lambda input: [input[name]] if isinstance(input[name], str) else input[name]
    return lambda wildcards, input: [f"{flag}={path}" for path in files(input)]


def words(*flags):
    """Flags as a function, so that braces in them are not taken for wildcards."""
    return lambda wildcards: [str(word) for part in flags for word in part]


def schedule(epochs, flags):
    """The flags of a run of the bundled model's recipe, which never stops early."""
    epochs = config["bundled"].get("epochs", epochs)
    return f"--epochs {epochs} --patience {epochs} {flags}".split()


def memory(base, per_megabyte):
    return lambda wildcards, input, attempt: attempt * int(base + per_megabyte * input.size_mb)


wildcard_constraints:
    sample="[^/]+",
    shard=r"\d+",
    k=r"\d+",
    folds=r"\d+",
    fold=r"\d+",
    family="[a-z]+",
    modification="6mA|4mC|5hmC",
    test="idna-ms|external",
