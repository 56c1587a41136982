//! Inputs that are long, deep, many or odd.
