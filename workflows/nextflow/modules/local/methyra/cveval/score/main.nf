process METHYRA_CVEVAL_SCORE {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(predictions, stageAs: 'predictions/?/*')

    output:
    tuple val(meta), path("*.metrics.tsv"), emit: metrics
    tuple val(meta), path("*.svg"), emit: plot
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    cv-eval score \\
        $predictions \\
        --threads $task.cpus \\
        $args \\
        --plot "${prefix}.svg" \\
        --output "${prefix}.metrics.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.metrics.tsv"
    touch "${prefix}.svg"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
