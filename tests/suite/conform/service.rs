//! The logs of real processes: `examples/lease-service.rs`.

use std::process::Command;

use serde_json::json;

use crate::command::{Folder, finish, project_file};

#[test]
fn the_service_conforms_with_fencing_and_is_caught_without() {
    // Cargo builds no example for a single test target, and this one needs only `rustc`.
    let (folder, source) = (Folder::new(), project_file("examples/lease-service.rs"));
    let service = folder.path(&format!("service{}", std::env::consts::EXE_SUFFIX));
    let built =
        finish(Command::new("rustc").args(["--edition=2024", "-o"]).args([&service, &source]));
    assert_eq!(built.status, 0, "{}", built.err);
    let run = |flags: &[&str]| {
        let ran = finish(Command::new(&service).arg(folder.path("")).args(flags));
        assert_eq!(ran.status, 0, "{}", ran.err);
    };
    let conform = |variant| {
        let logs = ["client0.jsonl", "client1.jsonl", "lock.jsonl", "storage.jsonl"];
        folder.feynman(
            &[["conform", "lease-lock", "--json", "--variant", variant].as_slice(), &logs].concat(),
        )
    };

    run(&[]);
    let ran = conform("fixed");
    assert_eq!((ran.status, &ran.json()["verdict"]), (0, &json!("conforms")));

    run(&["--no-fencing"]);
    let late_write = json!({"file": "storage.jsonl", "line": 2});
    let (against_fixed, against_buggy) = (conform("fixed"), conform("buggy"));
    assert_eq!((against_fixed.status, &against_fixed.json()["at"]), (1, &late_write));
    assert!(against_fixed.out.contains("`accepted` would be [2] and not [2, 1]"));
    assert_eq!((against_buggy.status, &against_buggy.json()["at"]), (1, &late_write));
    assert_eq!(against_buggy.json()["breaks"][0]["name"], "fenced");
}
