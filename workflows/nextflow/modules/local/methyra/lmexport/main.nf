process METHYRA_LMEXPORT {
    tag "$meta.id"
    label 'process_single'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(model, stageAs: 'model/?/*')

    output:
    tuple val(meta), path("*.hf"), emit: folder
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    lm-export \\
        $model \\
        $args \\
        --output "${prefix}.hf"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-export --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    mkdir "${prefix}.hf"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-export --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
