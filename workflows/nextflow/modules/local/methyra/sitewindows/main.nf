process METHYRA_SITEWINDOWS {
    tag "$meta.id"
    label 'process_low'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(genome, stageAs: 'genome/?/*'), path(calls, stageAs: 'calls/?/*')

    output:
    tuple val(meta), path("*.windows.tsv.gz"), emit: windows
    tuple val(meta), path("*.summary.json"), emit: summary
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    site-windows \\
        --genome $genome --calls $calls \\
        $organism \\
        $args \\
        --summary "${prefix}.summary.json" \\
        --output "${prefix}.windows.tsv.gz"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(site-windows --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    echo | gzip > "${prefix}.windows.tsv.gz"
    touch "${prefix}.summary.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(site-windows --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
