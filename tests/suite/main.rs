//! The tools, run as users run them. One executable, so that the suite links once.

mod bad_input;
mod calls;
mod cross;
mod engines;
mod explaining;
mod fixtures;
mod fuzz;
mod harness;
mod input_forms;
mod interrupted;
mod language;
mod manual;
mod motifs;
mod organisms;
mod reference;
mod scan;
mod schemas;
mod score;
mod server;
mod strain;
mod tables;
mod teaching;
mod training;
mod variants;
mod words;
