//! The conversion driver.
