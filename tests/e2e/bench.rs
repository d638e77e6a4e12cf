//! What `bench` measures and writes.

use std::fs;

use serde_json::json;

use crate::command::{philosophers, run, text};

#[test]
fn a_model_is_measured_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let [model, csv, page] = ["five.dve", "out.csv", "out.html"].map(|name| folder.path().join(name));
    fs::write(&model, philosophers(5)).unwrap();
    let files = ["--csv", text(&csv), "--report", text(&page)];
    let options = ["bench", text(&model), "--json", "--runs", "2", "--threads", "2", "--scaling"];
    let result = run(&[options.as_slice(), &files].concat()).exits(0).json();
    let measurements = result["measurements"].as_array().unwrap();
    assert!(measurements.iter().all(|measured| measured["states"] == 573 && measured["runs"] == 2), "{result}");
    assert_eq!(
        json!([result["counts_agree"], measurements[0]["threads"], measurements[1]["threads"]]),
        json!([true, 1, 2])
    );
    assert!(measurements.iter().all(|measured| measured["check_seconds"].as_f64() > Some(0.0)), "{result}");
    assert_eq!(fs::read_to_string(csv).unwrap().lines().count(), 1 + measurements.len());
    assert_eq!(fs::read_to_string(page).unwrap().matches("<svg").count(), 3);
}

#[test]
fn with_no_model_it_confirms_counts_and_grows_up_to_a_limit() {
    let result = run(&["bench", "--json", "--engine", "cpu", "--runs", "1", "--max-states", "600"]).exits(0).json();
    assert_eq!(json!([result["measurements"][0]["transitions"], result["counts_agree"]]), json!([2365, true]));
}

#[test]
fn tuning_prints_parameters_that_the_other_commands_accept() {
    if !crate::engines::has_adapter() {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let model = directory.path().join("five.dve");
    fs::write(&model, philosophers(5)).unwrap();
    let result = run(&["bench", text(&model), "--tune", "--json", "--runs", "1"]).exits(0).json();
    assert_eq!(result["trials"].as_array().unwrap().len(), 10);
    let explore = |tuning| run(&["explore", text(&model), "--engine", "gpu", "--json", "--gpu-tuning", tuning]);
    assert_eq!(explore(result["best"]["gpu_tuning"].as_str().unwrap()).exits(0).json()["states"], 573);
    assert!(explore("workgroup_size=48").exits(2).stderr.contains("must be 32, 64, 128 or 256"));
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("two.dve");
    fs::write(&model, philosophers(2)).unwrap();
    let refused = run(&["bench", text(&model), "--csv", text(&folder.path().join("./two.dve"))]).exits(2);
    assert!(refused.stderr.contains("is an input"), "{}", refused.stderr);
    assert_eq!(fs::read_to_string(model).unwrap(), philosophers(2));
}
