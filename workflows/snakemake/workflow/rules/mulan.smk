"""MuLan-Methyl's chain, its tables, and the UMAP of its Figure 2."""

MULAN = config["mulan"]
IS_TINY = MULAN["size"] == "tiny"
CHAIN = ["6mA", "4mC", "5hmC"]
MEMBERS = collect("results/mulan/{family}/{modification}.onnx", family=MULAN["families"], modification=CHAIN)
# The small size learns all three modifications at once, and then needs only an epoch of each.
BEFORE = dict(zip(CHAIN, ["all" if IS_TINY else "pretrained", *CHAIN]))


rule corpus:
    """The small size pretrains on a twelfth of the windows."""
    input:
        TRAINING,
    output:
        "results/mulan/corpus.txt",
    log:
        "logs/mulan/corpus.log",
    params:
        flags=words(["-k", 3, "--template", "compact"] if IS_TINY else ["-k", 6]),
        every=12 if IS_TINY else 1,
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(kmerize {input:q} --taxonomy {params.flags:q} | awk 'NR % {params.every} == 0' > {output:q}) 2> {log:q}"


rule pretrain:
    input:
        "results/mulan/corpus.txt",
    output:
        "results/mulan/{family}/pretrained.onnx",
    log:
        "logs/mulan/{family}-pretrain.log",
    params:
        flags=words(["--size", MULAN["size"]], MULAN["train_flags"]),
    threads: 1 if IS_TINY else 8
    resources:
        mem_mb=2000 if IS_TINY else 32000,
        runtime=120 if IS_TINY else 2880,
    conda:
        "../envs/methyra.yaml"
    shell:
        "lm-pretrain {input:q} --architecture {wildcards.family} {params.flags:q} -t {threads} -o {output:q} 2> {log:q}"


rule finetune_all:
    input:
        windows=TRAINING,
        model="results/mulan/{family}/pretrained.onnx",
    output:
        "results/mulan/{family}/all.onnx",
    log:
        "logs/mulan/{family}-all.log",
    params:
        flags=words(["--validation", 0.1], MULAN["train_flags"]),
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "lm-finetune {input.windows:q} --from {input.model:q} {params.flags:q} -t {threads} -o {output:q} 2> {log:q}"


rule finetune:
    input:
        windows=TRAINING,
        model=lambda wildcards: f"results/mulan/{wildcards.family}/{BEFORE[wildcards.modification]}.onnx",
    output:
        "results/mulan/{family}/{modification}.onnx",
    log:
        "logs/mulan/{family}-{modification}.log",
    params:
        flags=words(["--epochs", 1] * (IS_TINY and "--epochs" not in MULAN["train_flags"]), MULAN["train_flags"]),
    threads: 1 if IS_TINY else 8
    resources:
        mem_mb=2000 if IS_TINY else 32000,
        runtime=120 if IS_TINY else 2880,
    conda:
        "../envs/methyra.yaml"
    shell:
        "lm-finetune {input.windows:q} --from {input.model:q} --modification {wildcards.modification} {params.flags:q} "
        "-t {threads} -o {output:q} 2> {log:q}"


rule mulan_test:
    input:
        windows=DATA / "{test}/test.tsv.gz",
        models=MEMBERS,
    output:
        predictions="results/mulan/{test}.predictions.tsv",
        metrics="results/mulan/{test}.metrics.tsv",
    log:
        "logs/mulan/{test}.log",
    params:
        models=flagged("--model", "models"),
    threads: 4
    resources:
        mem_mb=memory(1000, 20),
        runtime=120 if IS_TINY else 2880,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(ensemble-predict {input.windows:q} {params.models:q} --members --extrapolate -t {threads} "
        "-o {output.predictions:q} && cv-eval score {output.predictions:q} -o {output.metrics:q}) 2> {log:q}"


rule mulan_table:
    input:
        predictions="results/mulan/{test}.predictions.tsv",
        metrics="results/mulan/{test}.metrics.tsv",
    output:
        "results/mulan/{test}.table.tsv",
    log:
        "logs/mulan/{test}-table.log",
    params:
        families=MULAN["families"],
        chain=CHAIN,
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/python.yaml"
    script:
        "../scripts/member_table.py"


rule mulan_sample:
    input:
        DATA / "idna-ms/test.tsv.gz",
    output:
        "results/mulan/sample.tsv",
    log:
        "logs/mulan/sample.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/python.yaml"
    script:
        "../scripts/sample_windows.py"


rule mulan_vectors:
    """Without any epoch, the network stays as it was pretrained."""
    input:
        windows="results/mulan/sample.tsv",
        model="results/mulan/{family}/pretrained.onnx",
    output:
        model=temp("results/mulan/{family}/unchanged.onnx"),
        vectors="results/mulan/{family}/vectors.tsv",
    log:
        "logs/mulan/{family}-vectors.log",
    threads: 4
    resources:
        mem_mb=memory(1000, 20),
    conda:
        "../envs/methyra.yaml"
    shell:
        "(lm-finetune {input.windows:q} --from {input.model:q} --epochs 0 --background-sites 1 -t {threads} "
        "-o {output.model:q} && ensemble-predict {input.windows:q} --model {output.model:q} -t {threads} "
        "--vectors {output.vectors:q} -o /dev/null) 2> {log:q}"


rule mulan_umap:
    input:
        windows="results/mulan/sample.tsv",
        vectors=collect("results/mulan/{family}/vectors.tsv", family=MULAN["families"]),
    output:
        "results/mulan/umap.png",
    log:
        "logs/mulan/umap.log",
    params:
        families=MULAN["families"],
    threads: 1
    resources:
        mem_mb=4000,
    conda:
        "../envs/python.yaml"
    script:
        "../scripts/plot_umap.py"


rule mulan:
    input:
        collect("results/mulan/{test}.table.tsv", test=["idna-ms", "external"]),
        "results/mulan/umap.png",
