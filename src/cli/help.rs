//! The first page of help, with the commands grouped by task.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

use super::HELP_WIDTH;

/// The everyday tasks come first. Each command is in one.
const TASKS: [(&str, &[&str]); 6] = [
    ("See the work", &["list", "show", "diff", "watch", "conflicts", "branches"]),
    ("Go there", &["new", "cd", "setup", "shell-init"]),
    ("Be done with it", &["clean", "drop", "undo", "trash", "restore"]),
    ("Work with agents", &["start", "attach", "stop", "sessions"]),
    ("For scripts", &["check", "path", "remove", "prune", "rpc"]),
    ("For other programs", &["prompt", "completions", "hook", "mcp", "serve"]),
];

/// Clap has one heading for all commands, so each group is drawn as the help of a command of its own.
pub fn by_task(root: Command) -> Command {
    let (mut groups, heading) = (StyledStr::new(), *root.get_styles().get_header());
    for (task, names) in TASKS {
        let members = names.iter().filter_map(|name| root.find_subcommand(name).cloned());
        let mut group = Command::new("komrad")
            .subcommands(members.enumerate().map(|(place, member)| member.display_order(place)))
            .disable_help_subcommand(true)
            .max_term_width(HELP_WIDTH)
            .help_template("{subcommands}");
        let _ = writeln!(groups, "{heading}{task}:{heading:#}\n{}", group.render_help().ansi());
    }
    let _ = write!(groups, "`komrad help COMMAND` says more of each.");
    root.mut_subcommands(|command| command.hide(true))
        .disable_help_subcommand(true)
        .override_usage("komrad [OPTIONS] [COMMAND]")
        .before_help(groups)
        .help_template("{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_in_one_group() {
        for command in crate::cli::lazy_command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let groups = super::TASKS.iter().filter(|(_, names)| names.contains(&command.get_name()));
            assert_eq!(groups.count(), 1, "{}", command.get_name());
        }
    }
}
