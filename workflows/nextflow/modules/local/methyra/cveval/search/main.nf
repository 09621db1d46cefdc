process METHYRA_CVEVAL_SEARCH {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(windows, stageAs: 'windows/?/*'), path(grid, stageAs: 'grid/?/*')

    output:
    tuple val(meta), path("*.search.tsv"), emit: search
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def args2 = task.ext.args2 ?: 'cnn-train'
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    cv-eval search \\
        $windows --grid $grid \\
        $organism \\
        --threads $task.cpus \\
        $args \\
        --output "${prefix}.search.tsv" \\
        -- $args2

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.search.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(cv-eval --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
