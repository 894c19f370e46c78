//! The binary embeds these folders, so a new file in one has to cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=examples");
    println!("cargo::rerun-if-changed=stdlib");
}
