process METHYRA_W2VTRAIN {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(corpus, stageAs: 'corpus/?/*')

    output:
    tuple val(meta), path("*.vectors.txt"), emit: vectors
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    w2v-train \\
        $corpus \\
        --threads $task.cpus \\
        $args \\
        --output "${prefix}.vectors.txt"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(w2v-train --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.vectors.txt"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(w2v-train --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
