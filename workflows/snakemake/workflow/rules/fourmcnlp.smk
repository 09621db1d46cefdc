"""4mCNLP-Deep's Table 3, with a fresh network for each fold."""


rule word_vectors:
    input:
        DATA / "genomes/c-elegans-chrIII.fa.gz",
    output:
        "results/fourmcnlp/vectors-{k}.txt",
    log:
        "logs/fourmcnlp/vectors-{k}.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(kmerize {input:q} -k {wildcards.k} | w2v-train - -t {threads} -o {output:q}) 2> {log:q}"


rule folds:
    input:
        DATA / "c-elegans-4mc/windows.tsv.gz",
    output:
        directory("results/fourmcnlp/{folds}-folds"),
    log:
        "logs/fourmcnlp/{folds}-folds.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "cv-eval split {input:q} --folds {wildcards.folds} --directory {output:q} -o /dev/null 2> {log:q}"


rule fold:
    input:
        folds="results/fourmcnlp/{folds}-folds",
        vectors="results/fourmcnlp/vectors-{k}.txt",
    output:
        model="results/fourmcnlp/k{k}/{fold}-of-{folds}.onnx",
        predictions="results/fourmcnlp/k{k}/{fold}-of-{folds}.tsv",
    log:
        "logs/fourmcnlp/k{k}-{fold}-of-{folds}.log",
    params:
        flags=words(config["fourmcnlp"]["train_flags"]),
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "(cnn-train {input.folds:q}/fold{wildcards.fold}.train.tsv --architecture 4mcnlp --embeddings {input.vectors:q} "
        "{params.flags:q} -t {threads} -o {output.model:q} && "
        "ensemble-predict {input.folds:q}/fold{wildcards.fold}.test.tsv --model {output.model:q} -t {threads} "
        "-o {output.predictions:q}) 2> {log:q}"


rule fold_metrics:
    input:
        lambda wildcards: collect("results/fourmcnlp/k{k}/{fold}-of-{folds}.tsv", fold=range(1, int(wildcards.folds) + 1), **wildcards),
    output:
        "results/fourmcnlp/k{k}/{folds}-folds.metrics.tsv",
    log:
        "logs/fourmcnlp/k{k}-{folds}-metrics.log",
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/methyra.yaml"
    shell:
        "cat {input:q} | cv-eval score - --bootstrap -t {threads} -o {output:q} 2> {log:q}"


rule fourmcnlp:
    input:
        collect("results/fourmcnlp/k{k}/{folds}-folds.metrics.tsv", k=config["fourmcnlp"]["k"], folds=config["fourmcnlp"]["folds"]),
    output:
        "results/fourmcnlp/table-3.tsv",
    log:
        "logs/fourmcnlp/table-3.log",
    params:
        k=config["fourmcnlp"]["k"],
        folds=config["fourmcnlp"]["folds"],
    threads: 1
    resources:
        mem_mb=1000,
    conda:
        "../envs/python.yaml"
    script:
        "../scripts/table_3.py"
