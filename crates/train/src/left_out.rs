//! The evidence for the fallback ranks: each species, scored by a scanner that was trained without it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use methyra_model::Weights;
use methyra_model::architecture::Architecture;
use methyra_model::architecture::scanner::Scanner;
use methyra_model::manifest::Manifest;
use methyra_model::sentence::Encoder;
use methyra_seq::{Random, console};

use crate::calibrate::{self, Calibrator, Classes};
use crate::fit::Trainer;
use crate::perturb::Syllabus;
use crate::plan::Plan;
use crate::sampler::Sampler;
use crate::{Recipe, Tuning};

/// Half the usual, since there is a scanner for every species.
const EPOCHS: usize = 15;

/// A species that was left out, the target that predicted it, and the probabilities that its windows got.
#[derive(Clone)]
pub struct Trial {
    pub organism: usize,
    pub through: usize,
    pub classes: Classes,
}

/// The trials of each target. The scanners have the usual shape and recipe, and learn from the labels alone.
pub fn trials(
    manifest: &Manifest,
    plan: &Plan,
    syllabus: &Syllabus,
    validation: &[usize],
    random: &mut Random,
) -> Result<Vec<Vec<Trial>>> {
    let (data, architecture) = (syllabus.data, Architecture::Scanner(Scanner::default()));
    let recipe = &Recipe::new(&Tuning { epochs: Some(EPOCHS), ..Tuning::default() }, data, &architecture, None);
    let manifest = &Manifest {
        tokenizer: architecture.tokenizer().unwrap_or(manifest.tokenizer.clone()),
        architecture,
        ..manifest.clone()
    };
    let (encoder, mut trials) = (&Encoder::new(manifest)?, vec![Vec::new(); plan.targets.len()]);
    for species in data.organisms.iter().map(|organism| &organism.species).collect::<BTreeSet<_>>() {
        let is_other = |organism: usize| data.organisms[organism].species != *species;
        let members: Vec<Vec<usize>> =
            plan.members.iter().map(|all| all.iter().copied().filter(|&own| is_other(own)).collect()).collect();
        // Each of the species' fallbacks, from the widest, with the nearest that other species are left to train.
        let mut asked = BTreeMap::<_, Vec<usize>>::new();
        for organism in (0..data.organisms.len()).filter(|&own| !is_other(own)) {
            let mut through = None;
            for &target in &plan.choices[organism][1..] {
                through = Some(target).filter(|&own| !members[own].is_empty()).or(through);
                through.inspect(|&through| asked.entry((organism, through)).or_default().push(target));
            }
        }
        if asked.is_empty() {
            continue;
        }
        console::note(format!("training a scanner without {species}"));
        let others = |examples: &[usize]| -> Vec<usize> {
            examples.iter().copied().filter(|&index| is_other(data.examples[index].organism)).collect()
        };
        let (training, validation) = (others(syllabus.examples), others(validation));
        let syllabus = &Syllabus::new(data, &training, &plan.choices)?;
        let initial = manifest.network().initial_weights(&Weights::default(), random)?;
        let trainer = Trainer { manifest, encoder, syllabus, teachers: None, recipe, checkpoints: None };
        let engine = &calibrate::engine(manifest, trainer.fit(initial, &[], recipe.epochs, random)?.0)?;
        let (sampler, held_out) = (&Sampler::new(syllabus, recipe.max_per_epoch), &[(engine, &validation[..])]);
        let calibrator =
            Calibrator { engine, data, members: &members, sampler, held_out, backgrounds: &[], trials: &[] };
        for ((organism, through), targets) in asked {
            let trial = Trial { organism, through, classes: calibrator.unseen(organism, through)? };
            targets.into_iter().for_each(|target| trials[target].push(trial.clone()));
        }
    }
    Ok(trials)
}
