use std::time::Duration;

/// In its largest whole unit, such as `3d`.
pub fn short_age(age: Duration) -> String {
    let units = [(365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m")];
    let (length, unit) = units.into_iter().find(|(length, _)| age.as_secs() >= *length).unwrap_or((1, "s"));
    format!("{}{unit}", age.as_secs() / length)
}
