//! Which of a model's targets answers for an organism, and when none should.

use anyhow::Result;
use methyra_model::Model;
use methyra_model::target::{FALLBACK_RANKS, Subject};
use methyra_seq::Modification;
use methyra_seq::error::{fault, list, quote, shell_word, usage};
use methyra_seq::taxonomy::{Lineage, Rank, Taxonomy, name};

/// A fallback is refused if the species that were left out of training had a lower mean AUC through it.
const LEAST_LEFT_OUT_AUC: f64 = 0.75;

/// What the user asked for. What is missing may come from a table's row, or from a model that leaves no choice.
#[derive(Default)]
pub struct Query {
    pub species: Option<String>,
    pub modification: Option<Modification>,
    pub extrapolate: bool,
    pub taxonomy: Taxonomy,
}

fn subjects(model: &Model) -> impl Iterator<Item = &Subject> + Clone {
    model.manifest.targets.iter().map(|target| &target.subject)
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<T>>().into_iter().collect()
}

pub(crate) fn serves(model: &Model, modification: Modification) -> bool {
    subjects(model).any(|subject| subject.modification == modification)
}

/// The species, if the models know only one.
pub(crate) fn only_species(models: &[&Model]) -> Result<String> {
    match &distinct(models.iter().flat_map(|model| model.manifest.species()))[..] {
        [only] => Ok((*only).into()),
        _ => Err(usage(
            "which organism is this?",
            "give --species, as in --species 'Homo sapiens'; ensemble-predict --describe lists the trained ones",
        )),
    }
}

/// The modification, if the models know only one: at all, or else for this species.
pub(crate) fn only_modification(models: &[&Model], species: &str) -> Result<Modification> {
    let all = || models.iter().flat_map(|model| subjects(model));
    let is_it = |subject: &&Subject| subject.species().is_some_and(|known| name::matches(species, known));
    let mut choices = distinct(all().filter(is_it).map(|subject| subject.modification));
    if choices.is_empty() {
        choices = distinct(all().map(|subject| subject.modification));
    }
    match choices[..] {
        [only] => Ok(only),
        _ => {
            let names: Vec<_> = choices.iter().map(|choice| choice.name()).collect();
            Err(usage("which modification is wanted?", format!("give --modification {}", names.join(" or "))))
        }
    }
}

/// The index of the target that predicts `modification` in `species`, and the species' full name.
pub(crate) fn target(
    model: &Model,
    species: &str,
    modification: Modification,
    query: &Query,
) -> Result<(usize, String)> {
    let lineage = lineage(model, species, query)?;
    let organism = lineage.get(Rank::Species).unwrap_or(species);
    let find = |fits: &dyn Fn(&Subject) -> bool| {
        subjects(model).position(|subject| subject.modification == modification && fits(subject))
    };
    if let Some(own) = find(&|subject| subject.species().is_some_and(|known| name::key(known) == name::key(organism))) {
        return Ok((own, organism.into()));
    }
    let at = |rank: Rank| {
        find(&|subject| {
            subject.rank() == Some(rank)
                && subject.lineage.shares_kingdom(&lineage)
                && subject.lineage.shares(&lineage, rank)
        })
    };
    let is_vouched_for = lineage.is_eukaryote() && at(Rank::Kingdom).is_some();
    let fallback = FALLBACK_RANKS.into_iter().rev().find_map(at).or_else(|| find(&|subject| subject.rank().is_none()));
    let evidence = fallback.and_then(|fallback| model.manifest.targets[fallback].left_out_auc());
    let reason = match (fallback, evidence.filter(|auc| *auc < LEAST_LEFT_OUT_AUC)) {
        (Some(fallback), failure) if query.extrapolate || (is_vouched_for && failure.is_none()) => {
            return Ok((fallback, organism.into()));
        }
        (_, Some(auc)) if is_vouched_for => {
            format!("its relatives reached an AUC of only {auc:.2} when they were left out of training")
        }
        _ if lineage.is_prokaryote() => {
            "in prokaryotes it follows each strain's own motifs, so a guess would be no better than chance".into()
        }
        _ => "it was trained on no eukaryote of the same kingdom for it".into(),
    };
    Err(refusal(model, organism, modification, &reason))
}

fn lineage(model: &Model, species: &str, query: &Query) -> Result<Lineage> {
    let known = distinct(model.manifest.species());
    match &name::meant(species, known.iter().copied())[..] {
        [] => {}
        [meant] => {
            let subject = subjects(model).find(|subject| subject.species() == Some(meant));
            return Ok(subject.map(|subject| subject.lineage.clone()).unwrap_or_default());
        }
        several => {
            return Err(fault(format!("{} could be {}", quote(species), list(several, 5)), "give the name in full"));
        }
    }
    // A slip in the epithet leaves a valid genus, and would quietly get the family's predictions.
    let nearest = name::nearest(species, known.iter().copied());
    if !nearest.is_empty() && !query.taxonomy.vouches_for(species)? {
        return Err(fault(
            format!("unknown species {}; the nearest names are {}", quote(species), list(&nearest, 3)),
            "correct the name or, if it is another species, give its --lineage",
        ));
    }
    query.taxonomy.lineage(species, &known)
}

fn refusal(model: &Model, organism: &str, modification: Modification, reason: &str) -> anyhow::Error {
    fault(
        format!("{} has not learnt {modification} in {}, and {reason}", model.name, quote(organism)),
        format!(
            "train on the organism's own calls, then predict with --model own.onnx:\n  \
             site-windows --genome REF.fa --calls CALLS --modification {modification} --species {} -o windows.tsv.gz\n  \
             cnn-train windows.tsv.gz -o own.onnx\n\
             or give --extrapolate to predict all the same",
            shell_word(organism)
        ),
    )
}
