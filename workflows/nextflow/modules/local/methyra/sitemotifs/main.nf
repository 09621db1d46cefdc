process METHYRA_SITEMOTIFS {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(input, stageAs: 'input/?/*'), path(models, stageAs: 'models/?/*')

    output:
    tuple val(meta), path("*.motifs.tsv"), emit: motifs
    tuple val(meta), path("*.motifs.svg"), emit: plot
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def members = (models instanceof List ? models : [models]).collect { path -> "--model ${path}" }.join(' ')
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    site-motifs \\
        $input $members \\
        $organism \\
        --threads $task.cpus \\
        $args \\
        --plot "${prefix}.motifs.svg" \\
        --output "${prefix}.motifs.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(site-motifs --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.motifs.tsv"
    touch "${prefix}.motifs.svg"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(site-motifs --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
