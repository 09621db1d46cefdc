process METHYRA_CNNTRAIN {
    tag "$meta.id"
    label 'process_train'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(windows, stageAs: 'windows/?/*'), path(parent, stageAs: 'parent/?/*'), path(teachers, stageAs: 'teachers/?/*'), path(embeddings, stageAs: 'embeddings/?/*')

    output:
    tuple val(meta), path("*.onnx"), emit: model
    tuple val(meta), path("*.summary.json"), emit: summary
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def start = parent ? "--from ${parent}" : ''
    def taught = (teachers instanceof List ? teachers : [teachers]).collect { path -> "--teacher ${path}" }.join(' ')
    def vectors = embeddings ? "--embeddings ${embeddings}" : ''
    """
    cnn-train \\
        $windows $start $taught $vectors \\
        --threads $task.cpus \\
        $args \\
        --summary "${prefix}.summary.json" \\
        --output "${prefix}.onnx"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cnn-train --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.onnx"
    touch "${prefix}.summary.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cnn-train --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
