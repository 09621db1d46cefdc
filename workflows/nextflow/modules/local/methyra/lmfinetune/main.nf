process METHYRA_LMFINETUNE {
    tag "$meta.id"
    label 'process_train'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(windows, stageAs: 'windows/?/*'), path(parent, stageAs: 'parent/?/*')

    output:
    tuple val(meta), path("*.onnx"), emit: model
    tuple val(meta), path("*.summary.json"), emit: summary
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    lm-finetune \\
        $windows --from $parent \\
        $organism \\
        --threads $task.cpus \\
        $args \\
        --summary "${prefix}.summary.json" \\
        --output "${prefix}.onnx"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-finetune --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.onnx"
    touch "${prefix}.summary.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(lm-finetune --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
