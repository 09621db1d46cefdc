process METHYRA_LMPRETRAIN {
    tag "$meta.id"
    label 'process_train'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(corpus, stageAs: 'corpus/?/*')

    output:
    tuple val(meta), path("*.onnx"), emit: model
    tuple val(meta), path("*.summary.json"), emit: summary
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    lm-pretrain \\
        $corpus \\
        --threads $task.cpus \\
        $args \\
        --summary "${prefix}.summary.json" \\
        --output "${prefix}.onnx"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-pretrain --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.onnx"
    touch "${prefix}.summary.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-pretrain --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
