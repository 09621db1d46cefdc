// Learns each strain from its own calls, and finds its motifs.

include { METHYRA_CNNTRAIN       } from '../../../modules/local/methyra/cnntrain/main'
include { METHYRA_MULTIQCSECTION } from '../../../modules/local/methyra/multiqcsection/main'
include { METHYRA_SITEMOTIFS     } from '../../../modules/local/methyra/sitemotifs/main'
include { METHYRA_SITEWINDOWS    } from '../../../modules/local/methyra/sitewindows/main'

workflow LEARN {
    take:
    strains // [meta, genome, calls]

    main:
    METHYRA_SITEWINDOWS(strains)
    METHYRA_CNNTRAIN(METHYRA_SITEWINDOWS.out.windows.map { meta, windows -> [meta, windows, [], [], []] })
    METHYRA_SITEMOTIFS(METHYRA_SITEWINDOWS.out.windows.map { meta, windows -> [meta, windows, []] })
    METHYRA_MULTIQCSECTION(METHYRA_CNNTRAIN.out.summary)

    emit:
    models   = METHYRA_CNNTRAIN.out.model
    motifs   = METHYRA_SITEMOTIFS.out.motifs
    sections = METHYRA_MULTIQCSECTION.out.section
    versions = METHYRA_SITEWINDOWS.out.versions.mix(METHYRA_CNNTRAIN.out.versions, METHYRA_SITEMOTIFS.out.versions)
}
