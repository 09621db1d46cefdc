//! The targets that a table gives rise to: its species first, and then their fallbacks.

use anyhow::Result;
use methyra_model::Model;
use methyra_model::target::{Subject, Target};
use methyra_seq::console;
use methyra_seq::error::quote;
use methyra_seq::labelled::{Labelled, UNNAMED};
use methyra_seq::taxonomy::{Lineage, Lookup, Rank, Taxonomy};

#[derive(Default)]
pub struct Plan {
    pub vocabulary: Vec<String>,
    pub targets: Vec<Target>,
    /// The organisms that each target covers.
    pub members: Vec<Vec<usize>>,
    /// For each organism: its own target, then those of its fallbacks.
    pub choices: Vec<Vec<usize>>,
}

impl Plan {
    pub fn new(data: &Labelled, taxonomy: &Taxonomy, parent: Option<&Model>) -> Result<Self> {
        let subjects = subjects(data, taxonomy, parent)?;
        let vocabulary = parent.map(|parent| parent.manifest.conditions.clone()).unwrap_or_default();
        let mut plan = Self { vocabulary, choices: vec![Vec::new(); subjects.len()], ..Self::default() };
        let mut fallbacks: Vec<_> = subjects
            .iter()
            .enumerate()
            .flat_map(|(organism, own)| own.fallbacks().map(move |wider| (wider, organism)))
            .collect();
        fallbacks.sort();
        for (subject, organism) in subjects.iter().cloned().zip(0..).chain(fallbacks) {
            let conditions = subject.conditions(&mut plan.vocabulary);

            if plan.targets.last().is_none_or(|last| last.subject != subject) {
                plan.targets.push(Target::uncalibrated(subject, conditions));
                plan.members.push(Vec::new());
            }
            plan.members[plan.targets.len() - 1].push(organism);
            plan.choices[organism].push(plan.targets.len() - 1);
        }
        Ok(plan)
    }
}

/// Any name will do. Without a lineage, only the species' relatives lose anything.
fn subjects(data: &Labelled, taxonomy: &Taxonomy, parent: Option<&Model>) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for organism in &data.organisms {
        let mut inherited = parent.iter().flat_map(|parent| &parent.manifest.targets).map(|target| &target.subject);
        let inherited = inherited.find(|subject| {
            subject.species() == Some(&organism.species) && subject.lineage.get(Rank::Domain).is_some()
        });
        let found =
            inherited.map_or_else(|| taxonomy.look_up(&organism.species), |own| Ok(Lookup::Found(own.lineage.clone())));
        let lineage = match found? {
            Lookup::Found(lineage) => lineage.down_to(Rank::Genus),
            _ if organism.species == UNNAMED => Lineage::default(),
            _ => {
                let name = quote(&organism.species);
                console::note(format!(
                    "{name} has no single known lineage, so the model will not serve its relatives; --lineage gives one"
                ));
                Lineage::default()
            }
        };
        subjects
            .push(Subject { modification: organism.modification, lineage: lineage.with_species(&organism.species) });
    }
    Ok(subjects)
}
