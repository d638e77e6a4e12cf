//! `statewave devices`.

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::{Value, json};

use super::console;
use super::exit::Exit;
use crate::engine::{self, AdapterSummary};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let adapters = engine::adapters();
    if arguments.json { console::print_json(&as_json(&adapters)) } else { console::print(&as_text(&adapters)) }?;
    Ok(Exit::Success)
}

fn as_json(adapters: &[AdapterSummary]) -> Value {
    let entry = |(number, adapter): (usize, &AdapterSummary)| {
        json!({
            "number": number, "name": adapter.name, "backend": adapter.backend, "driver": adapter.driver,
            "software": adapter.software, "binding_bytes": adapter.binding_bytes, "bindings": adapter.bindings,
            "features": adapter.features,
        })
    };
    let auto = adapters.first().filter(|best| best.is_treated_as_hardware()).map(|_| 0);
    json!({"adapters": adapters.iter().enumerate().map(entry).collect::<Vec<_>>(), "auto": auto})
}

fn as_text(adapters: &[AdapterSummary]) -> String {
    let entry = |(number, adapter): (usize, &AdapterSummary)| {
        let AdapterSummary { name, backend, driver, bindings, .. } = adapter;
        let kind = if adapter.software { "software adapter" } else { "hardware GPU" };
        let size = HumanBytes(adapter.binding_bytes);
        let features: String = adapter.features.iter().map(|feature| format!(", {feature}")).collect();
        let limits = format!("{bindings} storage bindings of up to {size}{features}");
        format!("{number}  {name}\n   {kind}, {backend}, {driver}\n   {limits}\n\n")
    };
    let choice = match adapters.first() {
        None => {
            "No adapter was found, so every search runs on the CPU. A GPU needs a Vulkan, Metal or DirectX 12 driver."
        }
        Some(best) if !best.is_treated_as_hardware() => {
            "--engine auto stays on the CPU, as there is no hardware GPU. --engine gpu uses adapter 0."
        }
        Some(_) => "--engine auto moves large searches to adapter 0. --engine gpu uses it from the start.",
    };
    adapters.iter().enumerate().map(entry).collect::<String>() + choice + "\n"
}
