//! What a model or a set of labels says about sequence: motifs, mutagenesis, saliency, and the effects of variants.

pub mod motifs;
pub mod mutagenesis;
pub mod profile;
pub mod saliency;
pub mod variants;
