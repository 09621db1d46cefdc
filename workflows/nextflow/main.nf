#!/usr/bin/env nextflow

// Scans the genomes of a sample sheet. A sample with calls gets a model of its own first.

include { LEARN } from './subworkflows/local/learn/main'
include { SCAN  } from './subworkflows/local/scan/main'

workflow {
    if (!params.input || !(params.shards.toString() ==~ /[1-9]\d*/)) {
        error("give --input SAMPLES.tsv, and for --shards a whole number from 1")
    }
    def samples = channel.fromList(readSamples(params.input))
    def strains = samples.filter { sample -> sample.calls }
    LEARN(strains.map { sample -> [sample.meta, sample.genome, sample.calls] })

    def learnt = strains.map { sample -> [sample.meta, sample.genome] }.join(LEARN.out.models)
    def others = samples.filter { sample -> !sample.calls }.map { sample -> [sample.meta, sample.genome, sample.model] }
    SCAN(others.mix(learnt), params.shards as int)

    SCAN.out.versions.mix(LEARN.out.versions).map { path -> path.text }.unique()
        .collectFile(name: 'versions.yml', sort: true, storeDir: params.outdir)
}

def readSamples(sheet) {
    def columns = ['sample', 'genome', 'species', 'modification', 'model', 'calls']
    def names = [] as Set
    def lines = file(sheet, checkIfExists: true)
        .splitCsv(sep: sheet.endsWith('.csv') ? ',' : '\t', quote: '"', strip: true, charset: 'UTF-8')
        .findAll { cells -> cells.any() }
    def header = lines.take(1).flatten().collect { name -> name?.replace('\uFEFF', '')?.toLowerCase() }
    if (lines.size() < 2 || !columns.containsAll(header)) {
        error("${sheet}: give a header with any of ${columns.join(', ')}, and then a row for each genome")
    }
    return lines.drop(1).collect { cells ->
        def row = [header, cells].transpose().findAll { pair -> pair[1] }.collectEntries()
        def faults = [
            'it has more fields than the header': cells.size() > header.size(),
            'a name has only letters, digits, _, . and -': !(row.sample && row.sample ==~ /[A-Za-z0-9][A-Za-z0-9_.-]*/),
            'a second sample has this name': !names.add(row.sample),
            'it needs a genome': !row.genome,
            'calls need a species and a modification': row.calls && !(row.species && row.modification),
            'give a model or calls, and not both': row.calls && row.model,
        ].findAll { _cause, applies -> applies }
        if (faults) {
            error("${sheet}, sample ${row.sample}: ${faults.keySet().join('; ')}")
        }
        def files = ['genome', 'model', 'calls'].collectEntries { key -> [key, row[key] ? file(row[key], checkIfExists: true, glob: false) : []] }
        files + [meta: [id: row.sample] + row.subMap(['species', 'modification'])]
    }
}
