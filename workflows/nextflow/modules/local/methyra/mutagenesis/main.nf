process METHYRA_MUTAGENESIS {
    tag "$meta.id"
    label 'process_low'
    label 'process_gpu'

    conda "${moduleDir}/environment.yml"

    input:
    tuple val(meta), path(input, stageAs: 'input/?/*'), path(vcf, stageAs: 'vcf/?/*'), path(models, stageAs: 'models/?/*')

    output:
    tuple val(meta), path("*.effects.tsv"), emit: effects
    path "versions.yml", emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    def prefix = task.ext.prefix ?: "${meta.id}"
    def members = (models instanceof List ? models : [models]).collect { path -> "--model ${path}" }.join(' ')
    def source = vcf ? "--vcf ${vcf} --genome ${input}" : "${input}"
    def organism = ['species', 'modification'].findAll { key -> meta[key] }.collect { key -> "--${key}='${meta[key].replace("'", "'\\''")}'" }.join(' ')
    """
    mutagenesis \\
        $source $members \\
        $organism \\
        --threads $task.cpus \\
        ${task.ext.device ?: ''} \\
        $args \\
        --output "${prefix}.effects.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(mutagenesis --version | cut -d ' ' -f 2)
    END_VERSIONS
    """

    stub:
    def prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch "${prefix}.effects.tsv"

    cat <<-END_VERSIONS > versions.yml
    "${task.process}":
        methyra: \$(mutagenesis --version | cut -d ' ' -f 2)
    END_VERSIONS
    """
}
