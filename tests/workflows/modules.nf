// Every module, chained as a user would chain them.

include { METHYRA_SITEWINDOWS } from '../../workflows/nextflow/modules/local/methyra/sitewindows/main'
include { METHYRA_KMERIZE } from '../../workflows/nextflow/modules/local/methyra/kmerize/main'
include { METHYRA_W2VTRAIN } from '../../workflows/nextflow/modules/local/methyra/w2vtrain/main'
include { METHYRA_CNNTRAIN } from '../../workflows/nextflow/modules/local/methyra/cnntrain/main'
include { METHYRA_LMPRETRAIN } from '../../workflows/nextflow/modules/local/methyra/lmpretrain/main'
include { METHYRA_LMFINETUNE } from '../../workflows/nextflow/modules/local/methyra/lmfinetune/main'
include { METHYRA_LMEXPORT } from '../../workflows/nextflow/modules/local/methyra/lmexport/main'
include { METHYRA_ENSEMBLEPREDICT } from '../../workflows/nextflow/modules/local/methyra/ensemblepredict/main'
include { METHYRA_CVEVAL_SCORE } from '../../workflows/nextflow/modules/local/methyra/cveval/score/main'
include { METHYRA_CVEVAL_SPLIT } from '../../workflows/nextflow/modules/local/methyra/cveval/split/main'
include { METHYRA_CVEVAL_RUN } from '../../workflows/nextflow/modules/local/methyra/cveval/run/main'
include { METHYRA_CVEVAL_SEARCH } from '../../workflows/nextflow/modules/local/methyra/cveval/search/main'
include { METHYRA_MUTAGENESIS } from '../../workflows/nextflow/modules/local/methyra/mutagenesis/main'
include { METHYRA_SALIENCY } from '../../workflows/nextflow/modules/local/methyra/saliency/main'
include { METHYRA_SITEMOTIFS } from '../../workflows/nextflow/modules/local/methyra/sitemotifs/main'
include { METHYRA_MULTIQCSECTION } from '../../workflows/nextflow/modules/local/methyra/multiqcsection/main'

workflow {
    def meta = [id: 'test', species: 'Saccharomyces cerevisiae', modification: '6mA']
    def windows = file("${params.data}/windows.tsv")
    def strain = file("${params.data}/strain.fa")

    METHYRA_SITEWINDOWS([meta, strain, file("${params.data}/strain-pileup.bed")])
    METHYRA_SITEMOTIFS(METHYRA_SITEWINDOWS.out.windows.map { own, table -> [own, table, []] })
    METHYRA_KMERIZE([meta, windows])
    METHYRA_W2VTRAIN(METHYRA_KMERIZE.out.corpus)
    METHYRA_CNNTRAIN(METHYRA_W2VTRAIN.out.vectors.map { own, vectors -> [own, windows, [], [], vectors] })
    METHYRA_LMPRETRAIN(METHYRA_KMERIZE.out.corpus)
    METHYRA_LMFINETUNE(METHYRA_LMPRETRAIN.out.model.map { own, model -> [own, windows, model] })
    METHYRA_LMEXPORT(METHYRA_LMFINETUNE.out.model)
    METHYRA_ENSEMBLEPREDICT(METHYRA_CNNTRAIN.out.model.join(METHYRA_LMFINETUNE.out.model).map { own, a, b -> [own, windows, [a, b]] })
    METHYRA_CVEVAL_SCORE(METHYRA_ENSEMBLEPREDICT.out.predictions)
    METHYRA_MULTIQCSECTION(METHYRA_CVEVAL_SCORE.out.metrics)
    METHYRA_CVEVAL_SPLIT([meta, windows])
    METHYRA_CVEVAL_RUN([meta, windows])
    METHYRA_CVEVAL_SEARCH([meta, windows, file('grid.json')])
    METHYRA_MUTAGENESIS([meta, strain, file("${params.data}/strain.vcf"), []])
    METHYRA_SALIENCY(METHYRA_CNNTRAIN.out.model.map { own, model -> [own, windows, model] })
}
