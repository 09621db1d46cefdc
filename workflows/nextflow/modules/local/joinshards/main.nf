process JOIN_SHARDS {
    tag "$meta.id"
    label 'process_single'

    input:
    tuple val(meta), path(shards, stageAs: 'shard*.bed')

    output:
    tuple val(meta), path('sites.bed'), emit: sites

    script:
    """
    cat $shards > sites.bed
    """
}
