//! The host and the project that a remote's URL names.

use crate::os::Deadline;
use crate::os::process::{self, Child, Isolation};

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// In lower case, with no user and no port.
    pub host: String,
    /// Such as `group/team/shop`.
    pub path: String,
    is_ssh: bool,
}

impl Address {
    /// `None` for a path on this machine.
    pub fn parse(url: &str) -> Option<Address> {
        let (is_ssh, (authority, path)) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme.contains("ssh"), rest.split_once('/')?),
            None => (true, url.split_once(':').filter(|(before, _)| !before.contains('/'))?),
        };
        let host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path).to_owned();
        (is_host(&host) && path.contains('/')).then_some(Address { host, path, is_ssh })
    }

    /// The user or the group, in lower case.
    pub fn owner(&self) -> String {
        self.path.rsplit_once('/').unwrap_or_default().0.to_lowercase()
    }

    /// The forge's own name, where the host is an alias in ssh's settings or one of the forge's other doors.
    pub(super) fn resolved(&self, deadline: &Deadline) -> Option<Address> {
        let real = self.is_ssh.then(|| ssh_hostname(&self.host, deadline)).flatten();
        let real = real.as_deref().unwrap_or(&self.host);
        let host =
            ["ssh.", "altssh.", "www."].iter().find_map(|door| real.strip_prefix(door)).unwrap_or(real);
        (host != self.host && is_host(host)).then(|| Address { host: host.to_owned(), ..self.clone() })
    }
}

/// It becomes an argument, so it must not pass for an option.
fn is_host(host: &str) -> bool {
    host.starts_with(|first: char| first.is_ascii_alphanumeric())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// `ssh -G` reads the settings, and connects to nothing.
fn ssh_hostname(alias: &str, deadline: &Deadline) -> Option<String> {
    let command = process::command(&process::find_program("ssh").ok()?, &["-G", alias]);
    let output =
        Child::start("ssh".into(), &command, Vec::new(), Isolation::Session, deadline).ok()?.finish();
    let settings = String::from_utf8(output.ok()?.stdout).ok()?;
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_spelling_of_a_remote_names_the_same_project() {
        for url in [
            "git@Code.example:Team/web/shop.git",
            "code.example:/Team/web/shop",
            "ssh://git@code.example:2222/Team/web/shop.git/",
            "https://user:p@ss@code.example:8443/Team/web/shop",
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!(
                [&address.host, &address.path, &address.owner()],
                ["code.example", "Team/web/shop", "team/web"]
            );
        }
        for url in ["/srv/a/b.git", "../a:b/c", "file:///srv/a/b", "-oProxyCommand=x:a/b", "host:shop", ""] {
            assert_eq!(Address::parse(url), None, "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn no_host_is_an_option(url in "(ssh://|https://|)[a-z@:/. $-]{0,16}") {
            if let Some(Address { host, .. }) = Address::parse(&url) {
                prop_assert!(!host.starts_with('-') && !host.contains([' ', '$', '@', ':', '/']));
            }
        }
    }
}
