rule site_windows:
    input:
        genome=cell("genome"),
        calls=cell("calls"),
    output:
        "results/samples/{sample}/windows.tsv.gz",
    log:
        "logs/{sample}/windows.log",
    params:
        organism=organism,
        flags=words(config["learn"]["window_flags"]),
    threads: 1
    resources:
        mem_mb=memory(500, 2),
    conda:
        "../envs/methyra.yaml"
    shell:
        "site-windows --genome {input.genome:q} --calls {input.calls:q} {params.organism:q} {params.flags:q} "
        "-o {output:q} 2> {log:q}"


rule learn:
    """On one thread, so that the model is the same whatever --cores says."""
    input:
        "results/samples/{sample}/windows.tsv.gz",
    output:
        model="results/samples/{sample}/model.onnx",
        summary="results/samples/{sample}/training.json",
    log:
        "logs/{sample}/learn.log",
    params:
        flags=words(config["learn"]["train_flags"]),
    threads: 1
    resources:
        mem_mb=memory(1000, 60),
    conda:
        "../envs/methyra.yaml"
    shell:
        "cnn-train {input:q} {params.flags:q} -t {threads} --summary {output.summary:q} -o {output.model:q} 2> {log:q}"


rule motifs:
    input:
        "results/samples/{sample}/windows.tsv.gz",
    output:
        table="results/samples/{sample}/motifs.tsv",
        plot="results/samples/{sample}/motifs.svg",
    log:
        "logs/{sample}/motifs.log",
    threads: 2
    resources:
        mem_mb=memory(500, 40),
    conda:
        "../envs/methyra.yaml"
    shell:
        "site-motifs {input:q} -t {threads} --plot {output.plot:q} -o {output.table:q} 2> {log:q}"


rule training_section:
    input:
        "results/samples/{sample}/training.json",
    output:
        "results/samples/{sample}/training_mqc.json",
    log:
        "logs/{sample}/training-section.log",
    threads: 1
    resources:
        mem_mb=200,
    conda:
        "../envs/methyra.yaml"
    shell:
        "multiqc-section {input:q} --sample {wildcards.sample:q} -o {output:q} 2> {log:q}"
