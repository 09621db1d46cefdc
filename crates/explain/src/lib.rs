//! What a model or a set of labels says about sequence: motifs, and the effects of variants.

pub mod motifs;
pub mod variants;
