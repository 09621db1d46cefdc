//! Distillation: teachers label windows that no experiment has, and the student learns their probabilities.

use std::collections::BTreeMap;

use anyhow::Result;
use methyra_eval::calibration::{logit, sigmoid};
use methyra_infer::{Engine, EngineChoice};
use methyra_model::Model;
use methyra_model::target::{Subject, Target};
use methyra_seq::error::fault;
use methyra_seq::taxonomy::name;
use methyra_seq::window::Batch;
use methyra_seq::{Random, console};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::Recipe;
use crate::perturb::{self, Lesson, Syllabus};
use crate::plan::Plan;
use crate::sampler::Sampler;

/// The share of the windows that keep their own label.
const LABELLED: f64 = 0.1;
/// Of the others, the share that is shown as another organism's, so that a small set gets windows enough.
const LENT: f64 = 0.25;
/// The share that comes from the background.
const GENOMIC: f64 = 0.05;
/// The rest have this share of their flanks recombined, and up to this share of their bases redrawn.
const RECOMBINED: f64 = 0.3;
const MOST_REDRAWN: f64 = 0.12;

/// A teacher, and the index of one of its targets.
type Voice = (usize, usize);

pub struct Teachers<'a> {
    engines: Vec<Engine>,
    /// Those that know each of the student's targets.
    voices: Vec<Vec<Voice>>,
    /// The organisms that each target covers.
    members: &'a [Vec<usize>],
    /// Background sites for each organism.
    backgrounds: &'a [Batch],
}

impl<'a> Teachers<'a> {
    pub fn new(models: &[Model], plan: &'a Plan, window: usize, backgrounds: &'a [Batch]) -> Result<Self> {
        let engines = models.iter().map(|model| Engine::new(model.clone(), &EngineChoice::default()));
        let (engines, mut voices) = (engines.collect::<Result<_>>()?, vec![Vec::new(); plan.targets.len()]);
        for (teacher, model) in models.iter().enumerate() {
            if model.manifest.window > window {
                let cause =
                    format!("{} reads {} bases, and the windows have {window}", model.name, model.manifest.window);
                return Err(fault(cause, "give windows that are as long as the teacher's"));
            }
            let mut knows_a_species = false;
            for (own, voices) in plan.targets.iter().zip(&mut voices) {
                let known = model.manifest.targets.iter().position(|other| is_same(&own.subject, &other.subject));
                voices.extend(known.map(|target| (teacher, target)));
                knows_a_species |= known.and(own.subject.species()).is_some();
            }
            if !knows_a_species {
                return Err(fault(
                    format!("the teacher {} has learnt none of the tables' organisms", model.name),
                    "train it on them first, or start from its weights with --from",
                ));
            }
        }
        for (target, _) in plan
            .targets
            .iter()
            .zip(&voices)
            .filter(|(own, voices)| own.subject.species().is_some() && voices.is_empty())
        {
            console::note(format!("no teacher has learnt {}, so it is learnt from its labels alone", target.subject));
        }
        Ok(Self { engines, voices, members: &plan.members, backgrounds })
    }

    /// A window for each of an epoch's examples. One teacher, drawn at random, labels it: on average that is the
    /// gradient of the mean of them all, at the cost of one.
    pub fn lesson(
        &self,
        syllabus: &Syllabus,
        examples: &[usize],
        sampler: &Sampler,
        recipe: &Recipe,
        random: &mut Random,
    ) -> Result<Lesson> {
        let (data, mut lesson, mut asked) = (syllabus.data, Lesson::default(), BTreeMap::<Voice, Vec<usize>>::new());
        let is_taught = |organism: usize| !self.voices[syllabus.choices[organism][0]].is_empty();
        let alike: Vec<Vec<usize>> = (data.organisms.iter())
            .map(|own| {
                (0..data.organisms.len())
                    .filter(|&other| data.organisms[other].modification == own.modification && is_taught(other))
                    .collect()
            })
            .collect();
        for (row, &index) in examples.iter().enumerate() {
            let organism = data.examples[index].organism;
            if !is_taught(organism) || random.random_bool(LABELLED) {
                syllabus.show(index, recipe, &mut lesson, random);
                continue;
            }
            let host =
                alike[organism].choose(random).filter(|_| random.random_bool(LENT)).map_or(organism, |host| *host);
            let target = Some(syllabus.target(host, random)).filter(|&target| !self.voices[target].is_empty());
            let (target, background) = (target.unwrap_or(syllabus.choices[host][0]), &self.backgrounds[host]);
            if !background.is_empty() && random.random_bool(GENOMIC) {
                lesson.push(background.window(random.random_range(0..background.len()), data.window), target, 0.0);
            } else {
                let (window, rate) =
                    (lesson.push(data.bases(index), target, 0.0), random.random_range(0.0..MOST_REDRAWN));
                for side in [1, -1] {
                    if random.random_bool(RECOMBINED) {
                        syllabus.recombine(window, index, side, random.random_range(1..data.window / 2), random);
                    }
                }
                perturb::redraw(window, |offset| f64::from(offset != 0) * rate, random);
            }
            let voices = &self.voices[target];
            asked.entry(voices[random.random_range(0..voices.len())]).or_default().push(row);
        }
        let jobs: Vec<_> =
            asked.iter().flat_map(|(voice, rows)| rows.chunks(1024).map(move |rows| (*voice, rows))).collect();
        let answer = |&((teacher, target), rows): &(Voice, &[usize])| {
            let engine = &self.engines[teacher];
            let Target { calibration, .. } = &engine.model.manifest.targets[target];
            // The student works at the share of positives that its epochs have.
            let shift =
                logit(sampler.positive_share(&self.members[lesson.targets[rows[0]]])) - logit(calibration.prevalence);
            let logits = engine.logits(&rows.iter().map(|&row| lesson.window(row)).collect(), target)?.into_iter();
            Ok(logits
                .map(|own| sigmoid(f64::from(calibration.slope * own + calibration.intercept) + shift) as f32)
                .collect())
        };
        let labels: Vec<Vec<f32>> = jobs.par_iter().map(answer).collect::<Result<_>>()?;
        for (&row, label) in jobs.iter().flat_map(|(_, rows)| *rows).zip(labels.into_iter().flatten()) {
            lesson.labels[row] = label;
        }
        Ok(lesson)
    }
}

fn is_same(a: &Subject, b: &Subject) -> bool {
    a.modification == b.modification
        && a.species().zip(b.species()).map_or(a == b, |(a, b)| name::key(a) == name::key(b))
}
