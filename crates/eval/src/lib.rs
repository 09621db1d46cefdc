//! Splits, metrics and calibration.

pub mod against_calls;
pub mod calibration;
pub mod metrics;
pub mod score;
pub mod split;
