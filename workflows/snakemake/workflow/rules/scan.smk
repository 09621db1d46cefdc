rule scan_shard:
    input:
        genome=cell("genome"),
        model=model,
    output:
        sites=temp("results/samples/{sample}/shards/{shard}.bed"),
        summary="results/samples/{sample}/shards/{shard}.json",
    log:
        "logs/{sample}/shard-{shard}.log",
    params:
        model=flagged("--model", "model"),
        organism=organism,
        flags=words(config["scan"]["flags"]),
        shard=lambda wildcards: [f"--shard={wildcards.shard}/{len(SHARDS)}"] * (len(SHARDS) > 1),
    threads: 4
    resources:
        mem_mb=memory(500, 4),
    conda:
        "../envs/methyra.yaml"
    shell:
        "ensemble-predict {input.genome:q} {params.model:q} {params.organism:q} {params.flags:q} {params.shard:q} "
        "-t {threads} --summary {output.summary:q} -o {output.sites:q} 2> {log:q}"


rule join_shards:
    input:
        collect("results/samples/{{sample}}/shards/{shard}.bed", shard=SHARDS),
    output:
        "results/samples/{sample}/sites.bed",
    log:
        "logs/{sample}/join.log",
    threads: 1
    resources:
        mem_mb=200,
    conda:
        "../envs/methyra.yaml"
    shell:
        "cat {input:q} > {output:q} 2> {log:q}"


rule scan_section:
    input:
        collect("results/samples/{{sample}}/shards/{shard}.json", shard=SHARDS),
    output:
        "results/samples/{sample}/scan_mqc.json",
    log:
        "logs/{sample}/scan-section.log",
    threads: 1
    resources:
        mem_mb=200,
    conda:
        "../envs/methyra.yaml"
    shell:
        "multiqc-section {input:q} --sample {wildcards.sample:q} -o {output:q} 2> {log:q}"


rule multiqc:
    input:
        collect("results/samples/{sample}/scan_mqc.json", sample=SAMPLES),
        collect("results/samples/{sample}/training_mqc.json", sample=LEARNERS),
    output:
        "results/multiqc_report.html",
    log:
        "logs/multiqc.log",
    threads: 1
    resources:
        mem_mb=2000,
    conda:
        "../envs/multiqc.yaml"
    shell:
        "multiqc {input:q} --no-version-check --no-ai --no-data-dir --force --filename {output:q} 2> {log:q}"
