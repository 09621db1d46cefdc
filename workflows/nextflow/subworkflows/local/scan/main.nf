// Scans each genome in shards, and joins them in order.

include { JOIN_SHARDS             } from '../../../modules/local/joinshards/main'
include { METHYRA_ENSEMBLEPREDICT } from '../../../modules/local/methyra/ensemblepredict/main'
include { METHYRA_MULTIQCSECTION  } from '../../../modules/local/methyra/multiqcsection/main'

workflow SCAN {
    take:
    genomes // [meta, genome, models]
    shards  // the jobs for each genome

    main:
    METHYRA_ENSEMBLEPREDICT(
        genomes.flatMap { meta, genome, models ->
            (1..shards).collect { number -> [shards > 1 ? meta + [shard: "${number}/${shards}".toString()] : meta, genome, models] }
        }
    )
    JOIN_SHARDS(bySample(METHYRA_ENSEMBLEPREDICT.out.predictions, shards))
    METHYRA_MULTIQCSECTION(bySample(METHYRA_ENSEMBLEPREDICT.out.summary, shards))

    emit:
    sites    = JOIN_SHARDS.out.sites
    sections = METHYRA_MULTIQCSECTION.out.section
    versions = METHYRA_ENSEMBLEPREDICT.out.versions.mix(METHYRA_MULTIQCSECTION.out.versions)
}

// Shards finish in any order.
def bySample(files, shards) {
    return files
        .map { meta, path -> [meta.findAll { key, _value -> key != 'shard' }, [(meta.shard ?: '1').tokenize('/')[0] as int, path]] }
        .groupTuple(size: shards)
        .map { meta, numbered -> [meta, numbered.toSorted { pair -> pair[0] }.collect { pair -> pair[1] }] }
}
