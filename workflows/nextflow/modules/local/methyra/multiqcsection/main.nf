process METHYRA_MULTIQCSECTION {
    tag "$meta.id"
    label 'process_single'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(summaries, stageAs: 'summaries/?/*')

    output:
    tuple val(meta), path("*.section_mqc.json"), emit: section
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    multiqc-section \\
        $summaries --sample "${meta.id}" \\
        $args \\
        --output "${prefix}.section_mqc.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(multiqc-section --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.section_mqc.json"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(multiqc-section --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
