use crate::fixtures::{dna, fasta, random};
use crate::harness::{Folder, assert_has};

fn with_genome() -> Folder {
    let folder = Folder::new();
    folder.write("g.fa", fasta(&[("c", dna(300, &mut random(1)))]));
    folder
}

fn command(flags: &str) -> String {
    format!("ensemble-predict g.fa --all --modification 6mA {flags}")
}

/// The rank and the taxon through which the organism is predicted.
fn route(folder: &Folder, flags: &str) -> String {
    folder.run(&command(&format!("{flags} --summary run.json")));
    let member = &folder.json("run.json")["targets"][0]["members"][0];
    format!("{} {}", member["rank"].as_str().unwrap(), member["taxon"].as_str().unwrap())
}

#[test]
fn names_are_read_as_people_write_them() {
    let folder = with_genome();
    let expected = folder.out(&command("--species 'Homo sapiens'"));
    for name in ["H. sapiens", "H.sapiens", "homo_sapiens", " HOMO  SAPIENS ", "h_sapiens", "Homo sapiens GRCh38"] {
        assert_eq!(folder.out(&command(&format!("--species '{name}'"))), expected, "{name}");
    }
    for modification in ["6ma", "m6A"] {
        assert_eq!(
            folder.out(&format!("ensemble-predict g.fa --all --species H.sapiens --modification {modification}")),
            expected
        );
    }
    assert_eq!(route(&folder, "--species Tolypocladium"), "species Tolypocladium sp.");
}

#[test]
fn an_untrained_eukaryote_falls_back_on_its_nearest_rank_and_says_so() {
    let folder = with_genome();
    assert_eq!(route(&folder, "--species 'Arabidopsis lyrata'"), "family Brassicaceae");
    assert_eq!(route(&folder, "--species 'Mus musculus'"), "class Mammalia");
    assert_eq!(route(&folder, "--species 'Danio rerio'"), "kingdom Metazoa");
    assert_has(&folder.run(&command("--species 'Oryza sativa'")).log, "through its class, Magnoliopsida");
}

#[test]
fn other_untrained_organisms_are_refused_unless_extrapolated() {
    let folder = with_genome();
    folder.fails(
        &command("--species E.coli"),
        1,
        &["Escherichia coli", "site-windows --genome", "cnn-train", "--extrapolate"],
    );
    folder.fails(&command("--species 'Xanthomonas campestris'"), 1, &["own motifs"]);
    folder.fails(&command("--species 'Paramecium tetraurelia'"), 1, &["same kingdom"]);
    folder.fails("ensemble-predict g.fa --species 'Rosa chinensis' --modification 5hmC", 1, &["same kingdom"]);
    assert_eq!(route(&folder, "--species E.coli --extrapolate"), "class Gammaproteobacteria");
    assert_eq!(route(&folder, "--species 'Staphylococcus aureus' --extrapolate"), "any any organism");
}

#[test]
fn a_shared_genus_name_is_never_guessed() {
    let folder = with_genome();
    folder.fails(
        &command("--species 'Drosophila simulans'"),
        1,
        &["--lineage 'd__Eukaryota;k__Fungi", "--lineage 'd__Eukaryota;k__Metazoa"],
    );
    folder.fails(&command("--species 'Bacillus subtilis' --extrapolate"), 1, &["--lineage 'd__Bacteria", "k__Metazoa"]);
    assert_eq!(route(&folder, "--species 'Drosophila melanogaster'"), "species Drosophila melanogaster");
    let fly = "--lineage 'd__Eukaryota;k__Metazoa;c__Insecta;f__Drosophilidae;g__Drosophila'";
    assert_eq!(route(&folder, &format!("--species 'Drosophila simulans' {fly}")), "family Drosophilidae");
}

#[test]
fn a_misspelt_species_gets_the_nearest_names() {
    let folder = with_genome();
    folder.fails(&command("--species 'Homo sapeins'"), 1, &["\"Homo sapiens\""]);
    folder.fails(&command("--species 'Sacharomyces cerevisiae'"), 1, &["\"Saccharomyces cerevisiae\""]);
    folder.fails(&command("--species 'Schizosacharomyces pombe'"), 1, &["\"Schizosaccharomyces\""]);
    folder.fails(&command(""), 2, &["--species"]);
    folder.fails("ensemble-predict g.fa --species H.sapiens", 2, &["--modification 5hmC or 6mA"]);
}

#[test]
fn a_lineage_needs_no_kingdom_and_no_species_flag() {
    let folder = with_genome();
    assert_eq!(
        route(&folder, "--lineage 'd__Eukaryota;p__Chordata;c__Mammalia;g__Novum;s__Novum animal'"),
        "class Mammalia"
    );
    assert_eq!(route(&folder, "--lineage 'd__Eukaryota;p__Basidiomycota'"), "kingdom Fungi");
    folder.fails(
        &command("--lineage 'd__Bacteria;p__Firmicutes;g__Bacillus;s__Bacillus subtilis'"),
        1,
        &["own motifs"],
    );
    folder.fails(&command("--lineage 'Eukaryota;Metazoa'"), 2, &["not a rank"]);
}

#[test]
fn a_taxdump_resolves_names_synonyms_and_merged_numbers() {
    let folder = with_genome();
    let taxa = [
        (1, 1, "no rank", "root"),
        (2, 1, "superkingdom", "Eukaryota"),
        (3, 2, "kingdom", "Metazoa"),
        (4, 3, "class", "Insecta"),
        (5, 4, "species", "Novum insectum"),
    ];
    let nodes: String =
        taxa.iter().map(|(id, parent, rank, _)| format!("{id}\t|\t{parent}\t|\t{rank}\t|\t\t|\n")).collect();
    let names: String =
        taxa.iter().map(|(id, .., name)| format!("{id}\t|\t{name}\t|\t\t|\tscientific name\t|\n")).collect();
    folder
        .write("nodes.dmp", nodes)
        .write("names.dmp", names + "5\t|\tVetus insectum\t|\t\t|\tsynonym\t|\n")
        .write("merged.dmp", "99\t|\t5\t|\n");
    for species in ["novum_insectum", "Vetus insectum", "5", "99"] {
        assert_eq!(route(&folder, &format!("--taxdump . --species '{species}'")), "class Insecta", "{species}");
    }
    folder.fails(&command("--species 'Novum insectum' --taxdump nowhere"), 1, &["nodes.dmp"]);
}
