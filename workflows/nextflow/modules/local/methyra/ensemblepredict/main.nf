process METHYRA_ENSEMBLEPREDICT {
    tag "$meta.id"
    label 'process_low'
    label 'process_gpu'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(input, stageAs: 'input/?/*'), path(models, stageAs: 'models/?/*')

    output:
    tuple val(meta), path("*.tsv"), emit: predictions
    tuple val(meta), path("*.summary.json"), emit: summary
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def members = (models instanceof List ? models : [models]).collect { path -> "--model ${path}" }.join(' ')
    def shard = meta.shard ? "--shard ${meta.shard}" : ''
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    ensemble-predict \\
        $input $members $shard \\
        $organism \\
        --threads $task.cpus \\
        ${task.ext.device ?: ''} \\
        $args \\
        --summary "${prefix}.summary.json" \\
        --output "${prefix}.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(ensemble-predict --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.tsv"
    touch "${prefix}.summary.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(ensemble-predict --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
