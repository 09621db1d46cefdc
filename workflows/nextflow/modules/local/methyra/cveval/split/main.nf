process METHYRA_CVEVAL_SPLIT {
    tag "$meta.id"
    label 'process_single'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(windows, stageAs: 'windows/?/*')

    output:
    tuple val(meta), path("*.folds.tsv"), emit: folds
    tuple val(meta), path("*.train.tsv"), emit: training
    tuple val(meta), path("*.test.tsv"), emit: test
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    cv-eval split \\
        $windows --directory . \\
        $organism \\
        $args \\
        --output "${prefix}.folds.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.folds.tsv"
    touch "${prefix}.train.tsv"
    touch "${prefix}.test.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
