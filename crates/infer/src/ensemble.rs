//! The mean of several models' probabilities. One model is an ensemble of one.

use anyhow::Result;
use methyra_model::Model;
use methyra_model::target::Target;
use methyra_seq::error::fault;
use methyra_seq::taxonomy::Rank;
use methyra_seq::window::Batch;
use methyra_seq::{Modification, Probability, console};

use crate::{Engine, EngineChoice, Query, resolve};

/// Members' prevalences, as odds, may differ by this factor: that of a 2:1 table beside a balanced one.
const PREVALENCE_TOLERANCE: f64 = 2.0;

pub struct Ensemble {
    pub engines: Vec<Engine>,
}

/// An ensemble set to one modification in one organism.
#[derive(Clone)]
pub struct Predictor<'a> {
    pub species: String,
    pub modification: Modification,
    /// Each engine that serves the modification, with the index of its target.
    pub members: Vec<(&'a Engine, usize)>,
}

impl Ensemble {
    pub fn new(models: Vec<Model>, choice: &EngineChoice) -> Result<Self> {
        Ok(Self { engines: models.into_iter().map(|model| Engine::new(model, choice)).collect::<Result<_>>()? })
    }

    /// The query's species and modification come first, then those given here.
    pub fn predictor(
        &self,
        query: &Query,
        species: Option<&str>,
        modification: Option<Modification>,
    ) -> Result<Predictor<'_>> {
        let models: Vec<&Model> = self.engines.iter().map(|engine| &engine.model).collect();
        let named = query.species.as_deref().or(species).or(query.taxonomy.stated_organism());
        let species = named.map_or_else(|| resolve::only_species(&models), |name| Ok(name.into()))?;
        let modification =
            query.modification.or(modification).map_or_else(|| resolve::only_modification(&models, &species), Ok)?;
        let mut predictor = Predictor { species: species.clone(), modification, members: Vec::new() };
        for engine in self.engines.iter().filter(|engine| resolve::serves(&engine.model, modification)) {
            let target;
            (target, predictor.species) = resolve::target(&engine.model, &species, modification, query)?;
            predictor.members.push((engine, target));
        }
        if predictor.members.is_empty() {
            let who = if let [only] = models[..] {
                format!("{} was not", only.name)
            } else {
                "none of the models was".into()
            };
            return Err(fault(
                format!("{who} trained for {modification}"),
                "see what a model serves with ensemble-predict --describe",
            ));
        }
        predictor.check_prevalences()?;
        Ok(predictor)
    }

    /// Says which members stand aside, and which predict through a lineage.
    pub fn explain(&self, predictor: &Predictor) {
        for engine in self.engines.iter().filter(|engine| !resolve::serves(&engine.model, predictor.modification)) {
            console::note(format!(
                "{} was not trained for {}, and is left out for it",
                engine.model.name, predictor.modification
            ));
        }
        for (model, target) in predictor.targets().filter(|(_, target)| target.subject.rank() != Some(Rank::Species)) {
            let through = match target.subject.rank() {
                Some(rank) => format!("its {}, {}", rank.name(), target.subject.name()),
                None => "the modification alone, since no trained organism is related".into(),
            };
            let (modification, species) = (predictor.modification, &predictor.species);
            console::note(format!(
                "{} has not learnt {modification} in {species}: predicting through {through}",
                model.name
            ));
        }
    }
}

impl Predictor<'_> {
    pub fn targets(&self) -> impl Iterator<Item = (&Model, &Target)> {
        self.members.iter().map(|(engine, target)| (&engine.model, &engine.model.manifest.targets[*target]))
    }

    pub fn mean(&self, value: impl Fn(&Target) -> f64) -> f64 {
        self.targets().map(|(_, target)| value(target)).sum::<f64>() / self.members.len() as f64
    }

    pub fn stored_threshold(&self) -> Probability {
        Probability::nearest(self.mean(|target| target.threshold.probability))
    }

    /// The longest of the members' windows.
    pub fn window(&self) -> usize {
        self.targets().map(|(model, _)| model.manifest.window).max().unwrap_or_default()
    }

    pub fn probabilities(&self, batch: &Batch) -> Result<Vec<Probability>> {
        self.probabilities_with(batch, |_, _, _| {})
    }

    /// Also shows `visit` each member, with each window's index and the member's own probability.
    pub fn probabilities_with(
        &self,
        batch: &Batch,
        mut visit: impl FnMut(&Engine, usize, f64),
    ) -> Result<Vec<Probability>> {
        let mut sums = vec![0.0; batch.len()];
        for &(engine, target) in &self.members {
            let calibration = engine.model.manifest.targets[target].calibration;
            for (index, (sum, logit)) in sums.iter_mut().zip(engine.logits(batch, target)?).enumerate() {
                let probability = f64::from(calibration.probability(logit));
                visit(engine, index, probability);
                *sum += probability;
            }
        }
        let share = 1.0 / self.members.len() as f64;
        Ok(sums.into_iter().map(|sum| Probability::nearest(sum * share)).collect())
    }

    fn check_prevalences(&self) -> Result<()> {
        let mut prevalences: Vec<_> =
            self.targets().map(|(model, target)| (target.calibration.prevalence, &model.name)).collect();
        prevalences.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ((low, first), (high, second)) = (prevalences[0], prevalences[prevalences.len() - 1]);
        if high * (1.0 - low) <= PREVALENCE_TOLERANCE * low * (1.0 - high) {
            return Ok(());
        }
        Err(fault(
            format!(
                "{first} is calibrated for a prevalence of {low:.4} and {second} for {high:.4}, so their mean has no meaning"
            ),
            "join only models that were trained on the same kind of table",
        ))
    }
}
