//! Small projects that the real tools install in the primary checkout, with no network.

use crate::support::*;

impl World {
    /// A packed dependency `tool` with a program, and a workspace `cart` that says where it is.
    pub(super) fn with_npm_project() -> Option<World> {
        let w = (!lacks_program("npm")).then(World::new)?;
        w.sh(r#"put package/package.json '{"name": "tool", "version": "1.0.0", "bin": {"tool": "cli.js"}}'
            put package/cli.js $'#!/usr/bin/env node\nconsole.log("tool ran")'; tar czf repo/tool.tgz package; cd repo
            put package.json '{"name": "shop", "workspaces": ["cart"], "dependencies": {"tool": "file:tool.tgz"}}'
            put cart/package.json '{"name": "cart", "version": "1.0.0"}'; put cart/index.js 'module.exports = __dirname'
            npm install --offline --no-audit --no-update-notifier; advance; git -C ../tree merge -q main"#);
        Some(w)
    }

    /// An environment with the project in it, as an editable install leaves it. `where` prints the project's file.
    pub(super) fn with_python_project() -> Option<World> {
        let w = (!lacks_program("python3")).then(World::new)?;
        w.sh(r#"cd repo; put pyproject.toml ''; put src/shop.py ''; put .gitignore $'.venv/\n__pycache__/'; advance
            git -C ../tree merge -q main; python3 -m venv --without-pip .venv
            put .venv/bin/where '#!'"$PWD/.venv/bin/python"$'\nimport shop\nprint(shop.__file__)'; chmod +x .venv/bin/where
            put "$(echo .venv/lib/python*/site-packages)/__editable__.shop-1.0.pth" "$PWD/src""#);
        Some(w)
    }

    /// A built program that prints where it was compiled, and has one dependency, `fetched`, from git.
    pub(super) fn with_cargo_project() -> World {
        let mut w = World::new();
        let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
        w.set("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap()));
        w.sh(r#"package() { printf '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n' $1; }
            git init -q fetched; cd fetched; package fetched > Cargo.toml; put src/lib.rs ''; commit; cd ../repo
            { package shop; echo "[dependencies]"; echo "fetched.git = 'file://$ROOT/fetched'"; } > Cargo.toml
            put src/main.rs 'fn main() { println!(env!("CARGO_MANIFEST_DIR")) }'; put .gitignore target
            cargo build -q; advance; git -C ../tree merge -q main"#);
        w
    }
}
