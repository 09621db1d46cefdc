process METHYRA_KMERIZE {
    tag "$meta.id"
    label 'process_single'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(input, stageAs: 'input/?/*')

    output:
    tuple val(meta), path("*.corpus.txt.gz"), emit: corpus
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    kmerize \\
        $input \\
        $organism \\
        $args \\
        --output "${prefix}.corpus.txt.gz"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(kmerize --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    echo | gzip > "${prefix}.corpus.txt.gz"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(kmerize --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
