//! What a strain's motifs say about how to train on it.
//!
//! A long motif has a few hundred sites, and a network would learn their flanks by heart before it learnt which bases
//! matter. Where motifs can be found, their near misses are therefore shown as often as their sites, and the bases
//! around both are drawn anew. No label is invented.

use anyhow::Result;
use methyra_explain::motifs::{self, Sites};
use methyra_seq::labelled::Labelled;

/// Motifs that are modified less often than this are tendencies, and the bases around them matter too.
const LEAST_FRACTION: f64 = 0.15;

/// How a window stands to the motifs of its organism.
#[derive(Clone, Copy, Default)]
pub struct Relation {
    /// The rarest motif that it matches or, failing that, misses by one base.
    pub motif: Option<u8>,
    /// The positions that those motifs fix. Bit 32 is the site.
    fixed: u64,
}

impl Relation {
    pub fn fixes(self, offset: isize) -> bool {
        (-32..32).contains(&offset) && self.fixed >> (offset + 32) & 1 == 1
    }
}

/// The relation of each window, from the motifs of the `training` windows. Only a lab's own calls get any.
pub fn relations(data: &Labelled, training: &[usize]) -> Result<Vec<Relation>> {
    let mut relations = vec![Relation::default(); data.len()];
    let own =
        training.iter().copied().filter(|&index| data.organisms[data.examples[index].organism].prevalence.is_some());
    let find = |sites: Sites| match sites.seen {
        [0, _] | [_, 0] => Ok(Vec::new()),
        _ => motifs::patterns(&sites, LEAST_FRACTION, rayon::current_num_threads()),
    };
    let patterns = Sites::from_labels(data, own, 1).into_iter().map(find).collect::<Result<Vec<_>>>()?;
    for &index in training {
        let (window, example, relation) = (data.bases(index), data.examples[index], &mut relations[index]);
        for most in 0..=usize::from(!example.label) {
            for (number, fixed) in patterns[example.organism].iter().enumerate() {
                let misses = |&&(offset, bases): &&(isize, u8)| {
                    bases >> window[(data.window / 2).wrapping_add_signed(offset)] & 1 == 0
                };
                if fixed.iter().filter(misses).nth(most).is_none() {
                    relation.motif = Some(number as u8);
                    relation.fixed |= fixed.iter().fold(0, |bits, (offset, _)| bits | 1 << (offset + 32));
                }
            }
            if relation.motif.is_some() {
                break;
            }
        }
    }
    Ok(relations)
}
