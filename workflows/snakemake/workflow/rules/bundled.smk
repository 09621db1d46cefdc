"""The bundled model: teachers of three kinds, distilled into one scanner. All hold the same twentieth out."""

TABLES = [TRAINING, DATA / "c-elegans-4mc/windows.tsv.gz"]
WIDE = "--channels 64 --hidden 128 --dropout 0.4 --weight-decay 0.2 --recombine 0.5 --redraw 0.02"
# Tetrahymena at full size.
WHOLE = "--max-per-epoch 110000"
# Each teacher's epochs and flags.
TEACHERS = {
    "residual-1": (24, "--architecture residual --seed 1"),
    "residual-2": (24, f"--architecture residual {WHOLE} --seed 2"),
    "wide-1": (45, f"{WIDE} {WHOLE} --seed 3"),
    "wide-2": (45, f"{WIDE} {WHOLE} --seed 4"),
}
# The transformer is the weakest and the slowest, and labels half as many windows as each of the others.
VOICES = [*TEACHERS, *TEACHERS, "distilbert"]


rule teacher:
    input:
        TABLES,
    output:
        "results/bundled/{teacher,(residual|wide)-[0-9]}.onnx",
    log:
        "logs/bundled/{teacher}.log",
    params:
        flags=lambda wildcards: schedule(*TEACHERS[wildcards.teacher]),
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "cnn-train {input:q} {params.flags:q} --validation 0.05 -t {threads} -o {output:q} 2> {log:q}"


rule transformer_teacher:
    input:
        tables=TABLES,
        corpus="results/bundled/corpus.txt",
    output:
        pretrained="results/bundled/pretrained.onnx",
        model="results/bundled/distilbert.onnx",
    log:
        "logs/bundled/distilbert.log",
    params:
        flags=schedule(10, ""),
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(lm-pretrain {input.corpus:q} --architecture distilbert -t {threads} -o {output.pretrained:q} && "
        "lm-finetune {input.tables:q} --from {output.pretrained:q} {params.flags:q} --validation 0.05 -t {threads} "
        "-o {output.model:q}) 2> {log:q}"


rule teacher_corpus:
    input:
        TRAINING,
    output:
        "results/bundled/corpus.txt",
    log:
        "logs/bundled/corpus.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(kmerize {input:q} -k 3 --taxonomy --template compact | awk 'NR % 12 == 0' > {output:q}) 2> {log:q}"


rule bundled:
    input:
        tables=TABLES,
        teachers=collect("results/bundled/{teacher}.onnx", teacher=VOICES),
        genome=DATA / "genomes/s-cerevisiae.fa.gz",
    output:
        model="results/bundled/bundled.onnx",
        summary="results/bundled/bundled.json",
    log:
        "logs/bundled/student.log",
    params:
        teachers=flagged("--teacher", "teachers"),
        genome=lambda wildcards, input: f"--background=S.cerevisiae={input.genome}",
        flags=schedule(80, "--channels 96 --max-per-epoch 70000"),
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "cnn-train {input.tables:q} {params.teachers:q} {params.genome:q} {params.flags:q} --leave-species-out "
        "-t {threads} --summary {output.summary:q} -o {output.model:q} 2> {log:q}"
