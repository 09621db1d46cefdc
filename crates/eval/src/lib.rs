//! Splits, metrics and calibration.

pub mod calibration;
pub mod metrics;
pub mod score;
pub mod split;
