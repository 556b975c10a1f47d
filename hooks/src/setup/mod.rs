//! Wiring Datum into agent clients, and checking that the wiring holds.
