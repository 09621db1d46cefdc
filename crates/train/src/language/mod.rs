//! Language models: their tokenizers, their pretraining, and Hugging Face's folders.

pub mod hugging_face;
pub mod objective;
mod pretrain;
mod tokenizer;
mod unigram;
mod word_piece;

pub use pretrain::{Pretraining, Report};
