process METHYRA_SALIENCY {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(windows, stageAs: 'windows/?/*'), path(models, stageAs: 'models/?/*')

    output:
    tuple val(meta), path("*.saliency.tsv"), emit: saliency
    tuple val(meta), path("*.svg"), emit: plot
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def members = (models instanceof List ? models : [models]).collect { path -> "--model ${path}" }.join(' ')
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    saliency \\
        $windows $members \\
        $organism \\
        --threads $task.cpus \\
        $args \\
        --plot "${prefix}.svg" \\
        --output "${prefix}.saliency.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(saliency --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.saliency.tsv"
    touch "${prefix}.svg"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(saliency --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
