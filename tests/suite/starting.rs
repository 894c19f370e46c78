//! `feynman new`, `examples`, `completions` and `--help`.

use std::fs;

use crate::command::{Folder, command, feynman, finish, project_file};

#[test]
fn the_starter_has_a_bug_and_its_fix() {
    let folder = Folder::new();
    let created = folder.feynman(&["new", "my specs/v1.2"]);
    assert_eq!(created.out, "Created my specs/v1.2.fey. Next: feynman check 'my specs/v1.2.fey'\n");
    let buggy = folder.feynman(&["check", "my specs/v1.2"]);
    assert_eq!(buggy.status, 1);
    assert!(buggy.out.contains("✗ atMostOnce") && !buggy.err.contains("warning"));
    assert_eq!(folder.feynman(&["check", "my specs/v1.2", "--variant", "fixed"]).status, 0);
    assert_eq!(folder.feynman(&["test"]).status, 0);
}

#[test]
fn an_example_is_copied_as_it_is() {
    let folder = Folder::new();
    assert_eq!(folder.feynman(&["new", "mine.fey", "--from", "abd"]).status, 0);
    assert_eq!(
        folder.read("mine.fey"),
        fs::read_to_string(project_file("examples/abd.fey")).unwrap()
    );
    assert_eq!(folder.feynman(&["run", "mine"]).status, 0);
}

#[test]
fn nothing_is_overwritten_or_left_behind() {
    let folder = Folder::with_spec("mine");
    let mut refusals = vec![
        ("new spec.fey", "it is already there"),
        ("new spec", "it is already there"),
        ("new other --from sagas", "did you mean `saga`?"),
        ("new other --from ../Cargo.toml", "`feynman examples` lists them"),
        ("new .", "names a folder"),
        ("new other/", "names a folder"),
        ("new spec.fey/inner", "cannot create"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", folder.path("link.fey")).unwrap();
        refusals.push(("new link", "it is already there"));
    }
    let entries = || fs::read_dir(folder.path("")).unwrap().count();
    let before = entries();
    for (line, reason) in refusals {
        let ran = folder.feynman(&Vec::from_iter(line.split(' ')));
        assert!(ran.status == 2 && ran.err.contains(reason), "{line}: {}", ran.err);
    }
    assert_eq!((folder.read("spec.fey").as_str(), entries()), ("mine", before));
}

#[test]
fn the_examples_are_listed_in_a_narrow_terminal() {
    let ran = finish(command(&["examples"]).env("COLUMNS", "10"));
    assert!(ran.status == 0 && ran.out.contains("dining-philosophers"), "{}", ran.err);
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let ran = feynman(&["completions", shell]);
        assert!(ran.status == 0 && ran.out.contains("fewest-faults"), "{shell}");
    }
    assert_eq!(feynman(&["completions", "cobol"]).status, 2);
}

#[test]
fn the_examples_in_the_help_use_flags_that_exist() {
    for name in ["check", "test", "run", "new", "fmt", "completions"] {
        let help = feynman(&[name, "--help"]).out;
        let (flags, examples) = help.split_once("Examples:").unwrap();
        assert!(examples.contains(&format!("feynman {name} ")));
        for flag in examples.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(flags.contains(flag), "{name} {flag}");
        }
    }
}
